// The SIMD intrinsics, which treat a word as two halfwords or four bytes.
#pragma once

#include <lanewise/math.h>

namespace __lanewise {

template <class Lane>
__LW_ANYWHERE int saturate(int x) {
  constexpr int values = 1 << 8 * sizeof(Lane);
  constexpr int lowest = Lane(-1) < 0 ? -values / 2 : 0;
  return min(max(x, lowest), lowest + values - 1);
}

}  // namespace __lanewise

// `result` is an expression in the lanes x and y. `term` places it, in `total`.
#define __LW_FOR_LANES(name, parameters, second, LaneType, term) \
  __LW_DEVICE unsigned name parameters { \
    using Lane = LaneType; \
    unsigned total = 0; \
    _Pragma("unroll") for (unsigned at = 0; at < 32; at += 8 * sizeof(Lane)) { \
      [[maybe_unused]] const int x = Lane(a >> at), y = Lane(second >> at); \
      total += term; \
    } \
    return total; \
  }
#define __LW_IN_LANE(result) (unsigned(result) & ((1u << 8 * sizeof(Lane)) - 1)) << at

#define __LW_PACKED(name, parameters, second, sign, term) \
  __LW_FOR_LANES(__v##name##2, parameters, second, sign short, term) \
  __LW_FOR_LANES(__v##name##4, parameters, second, sign char, term)
#define __LW_PACKED_UNARY(name, result) \
  __LW_PACKED(name, (unsigned a), 0u, signed, __LW_IN_LANE(result))
#define __LW_PACKED_BINARY(name, sign, result) \
  __LW_PACKED(name, (unsigned a, unsigned b), b, sign, __LW_IN_LANE(result))
#define __LW_PACKED_BOTH(name, result) \
  __LW_PACKED_BINARY(name##s, signed, result) __LW_PACKED_BINARY(name##u, unsigned, result)
#define __LW_PACKED_ORDER(name, test) \
  __LW_PACKED_BOTH(cmp##name, -(test)) __LW_PACKED_BOTH(set##name, test)

__LW_PACKED_UNARY(abs, abs(x))
__LW_PACKED_UNARY(absss, __lanewise::saturate<Lane>(abs(x)))
__LW_PACKED_UNARY(neg, -x)
__LW_PACKED_UNARY(negss, __lanewise::saturate<Lane>(-x))
__LW_PACKED_BINARY(add, unsigned, x + y)
__LW_PACKED_BINARY(sub, unsigned, x - y)
__LW_PACKED_BINARY(addss, signed, __lanewise::saturate<Lane>(x + y))
__LW_PACKED_BINARY(addus, unsigned, __lanewise::saturate<Lane>(x + y))
__LW_PACKED_BINARY(subss, signed, __lanewise::saturate<Lane>(x - y))
__LW_PACKED_BINARY(subus, unsigned, __lanewise::saturate<Lane>(x - y))
__LW_PACKED_BINARY(haddu, unsigned, (x + y) >> 1)
__LW_PACKED_BINARY(cmpeq, unsigned, -(x == y))
__LW_PACKED_BINARY(cmpne, unsigned, -(x != y))
__LW_PACKED_BINARY(seteq, unsigned, x == y)
__LW_PACKED_BINARY(setne, unsigned, x != y)
__LW_PACKED_BOTH(absdiff, abs(x - y))
__LW_PACKED_BOTH(avg, (x + y + (x + y >= 0)) >> 1)
__LW_PACKED_BOTH(min, min(x, y))
__LW_PACKED_BOTH(max, max(x, y))
__LW_PACKED_ORDER(lt, x < y)
__LW_PACKED_ORDER(le, x <= y)
__LW_PACKED_ORDER(gt, x > y)
__LW_PACKED_ORDER(ge, x >= y)
__LW_PACKED(sads, (unsigned a, unsigned b), b, signed, abs(x - y))
__LW_PACKED(sadu, (unsigned a, unsigned b), b, unsigned, abs(x - y))

// The DPX intrinsics, for dynamic programming. Each is built on `pick`, a minimum or a maximum.
#define __LW_DPX(order, kind, T, pick, add) \
  __LW_DEVICE T __vi##order##3_##kind(T a, T b, T c) { return pick(pick(a, b), c); } \
  __LW_DEVICE T __viadd##order##_##kind(T a, T b, T c) { return pick(T(add), c); }
#define __LW_DPX_RELU(order, kind, T, pick, larger) \
  __LW_DEVICE T __vi##order##_##kind##_relu(T a, T b) { return larger(pick(a, b), 0); } \
  __LW_DEVICE T __vi##order##3_##kind##_relu(T a, T b, T c) { \
    return larger(__vi##order##3_##kind(a, b, c), 0); \
  } \
  __LW_DEVICE T __viadd##order##_##kind##_relu(T a, T b, T c) { \
    return larger(__viadd##order##_##kind(a, b, c), 0); \
  }
#define __LW_DPX_SIGN(order, sign, T) \
  __LW_DPX(order, sign##32, T, order, unsigned(a) + b) \
  __LW_DPX(order, sign##16x2, unsigned, __v##order##sign##2, __vadd2(a, b)) \
  __LW_DEVICE T __vib##order##_##sign##32(T a, T b, bool* is_a) { \
    *is_a = order(a, b) == a; \
    return order(a, b); \
  } \
  __LW_DEVICE unsigned __vib##order##_##sign##16x2(unsigned a, unsigned b, bool* high_is_a, \
                                                   bool* low_is_a) { \
    const unsigned picked = __v##order##sign##2(a, b); \
    *high_is_a = (picked ^ a) >> 16 == 0; \
    *low_is_a = (picked ^ a) << 16 == 0; \
    return picked; \
  }
#define __LW_DPX_ORDER(order) \
  __LW_DPX_SIGN(order, s, int) \
  __LW_DPX_SIGN(order, u, unsigned) \
  __LW_DPX_RELU(order, s32, int, order, max) \
  __LW_DPX_RELU(order, s16x2, unsigned, __v##order##s2, __vmaxs2)

__LW_DPX_ORDER(min)
__LW_DPX_ORDER(max)
