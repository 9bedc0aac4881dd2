// Integer intrinsics: bit counts, permutations, wide products and dot products.
#pragma once

#include <lanewise/math.h>

__LW_DEVICE int __popc(unsigned x) { return __builtin_popcount(x); }
__LW_DEVICE int __popcll(unsigned long long x) { return __builtin_popcountll(x); }
__LW_DEVICE int __clz(int x) { return __builtin_clzg(unsigned(x), 32); }
__LW_DEVICE int __clzll(long long x) { return __builtin_clzg((unsigned long long)x, 64); }
__LW_DEVICE int __ffs(int x) { return __builtin_ffs(x); }
__LW_DEVICE int __ffsll(long long x) { return __builtin_ffsll(x); }
__LW_DEVICE unsigned __brev(unsigned x) { return __builtin_bitreverse32(x); }
__LW_DEVICE unsigned long long __brevll(unsigned long long x) { return __builtin_bitreverse64(x); }
__LW_ANYWHERE unsigned short __nv_bswap16(unsigned short x) { return __builtin_bswap16(x); }
__LW_ANYWHERE unsigned __nv_bswap32(unsigned x) { return __builtin_bswap32(x); }
__LW_ANYWHERE unsigned long long __nv_bswap64(unsigned long long x) { return __builtin_bswap64(x); }

// The position of the offset-th set bit from `base`, searching down if `offset` is negative.
__LW_DEVICE unsigned __fns(unsigned mask, unsigned base, int offset) {
  if (offset == 0) return mask >> base & 1 ? base : ~0u;
  const int step = offset < 0 ? -1 : 1;
  for (unsigned at = base; at < 32; at += step) {
    if (mask >> at & 1 && (offset -= step) == 0) return at;
  }
  return ~0u;
}

__LW_DEVICE unsigned __byte_perm(unsigned x, unsigned y, unsigned selector) {
  return __nvvm_prmt(x, y, selector & 0x7777);
}
__LW_DEVICE unsigned __funnelshift_l(unsigned low, unsigned high, unsigned count) {
  return __builtin_elementwise_fshl(high, low, count);
}
__LW_DEVICE unsigned __funnelshift_r(unsigned low, unsigned high, unsigned count) {
  return __builtin_elementwise_fshr(high, low, count);
}
__LW_DEVICE unsigned __funnelshift_lc(unsigned low, unsigned high, unsigned count) {
  return count < 32 ? __funnelshift_l(low, high, count) : low;
}
__LW_DEVICE unsigned __funnelshift_rc(unsigned low, unsigned high, unsigned count) {
  return count < 32 ? __funnelshift_r(low, high, count) : high;
}

__LW_DEVICE int __mulhi(int x, int y) { return int(long(x) * y >> 32); }
__LW_DEVICE unsigned __umulhi(unsigned x, unsigned y) { return unsigned(size_t(x) * y >> 32); }
__LW_DEVICE long long __mul64hi(long long x, long long y) { return __int128(x) * y >> 64; }
__LW_DEVICE unsigned long long __umul64hi(unsigned long long x, unsigned long long y) {
  return (unsigned __int128)x * y >> 64;
}
__LW_DEVICE int __mul24(int x, int y) { return unsigned(x << 8 >> 8) * unsigned(y << 8 >> 8); }
__LW_DEVICE unsigned __umul24(unsigned x, unsigned y) { return (x & 0xffffff) * (y & 0xffffff); }

__LW_DEVICE int __hadd(int x, int y) { return (x & y) + ((x ^ y) >> 1); }
__LW_DEVICE int __rhadd(int x, int y) { return (x | y) - ((x ^ y) >> 1); }
__LW_DEVICE unsigned __uhadd(unsigned x, unsigned y) { return (x & y) + ((x ^ y) >> 1); }
__LW_DEVICE unsigned __urhadd(unsigned x, unsigned y) { return (x | y) - ((x ^ y) >> 1); }
__LW_DEVICE unsigned __sad(int x, int y, unsigned z) { return z + max(x, y) - min(x, y); }
__LW_DEVICE unsigned __usad(unsigned x, unsigned y, unsigned z) {
  return z + max(x, y) - min(x, y);
}

// Clang has no built-ins for these, so they are declared under the names of LLVM's intrinsics.
__device__ int __lanewise_dp4a(int, int, int) __asm__("llvm.nvvm.idp4a.s.s");
__device__ unsigned __lanewise_dp4a(unsigned, unsigned, unsigned) __asm__("llvm.nvvm.idp4a.u.u");

#define __LW_DOT_PRODUCTS(T, Shorts, Bytes) \
  __LW_DEVICE T __dp4a(T x, T y, T z) { return __lanewise_dp4a(x, y, z); } \
  __LW_DEVICE T __dp4a(Bytes x, Bytes y, T z) { \
    return __dp4a(__builtin_bit_cast(T, x), __builtin_bit_cast(T, y), z); \
  } \
  __LW_DEVICE T __dp2a_lo(Shorts x, Bytes y, T z) { return unsigned(z) + x.x * y.x + x.y * y.y; } \
  __LW_DEVICE T __dp2a_hi(Shorts x, Bytes y, T z) { return unsigned(z) + x.x * y.z + x.y * y.w; } \
  __LW_DEVICE T __dp2a_lo(T x, T y, T z) { \
    return __dp2a_lo(__builtin_bit_cast(Shorts, x), __builtin_bit_cast(Bytes, y), z); \
  } \
  __LW_DEVICE T __dp2a_hi(T x, T y, T z) { return __dp2a_lo(x, y >> 16, z); }

__LW_DOT_PRODUCTS(int, short2, char4)
__LW_DOT_PRODUCTS(unsigned, ushort2, uchar4)
