// Conversions and data movement for a 16-bit format. See float16.h.

__LW_ANYWHERE float __LW_NAME(__, 2float)(__LW_SCALAR a) { return float(a.__value); }
__LW_ANYWHERE __LW_SCALAR __LW_NAME(__float2, )(float a) { return __LW_NATIVE(a); }
__LW_ANYWHERE __LW_SCALAR __LW_NAME(__double2, )(double a) { return __LW_NATIVE(a); }

#define __LW_NARROW(name, From, as_float) \
  __LW_ANYWHERE __LW_SCALAR __LW_NAME(name, _rn)(From a) { \
    return __lanewise::narrow<__LW_NATIVE>(a); \
  } \
  __LW_NARROW_TOWARD(__LW_NAME(name, _rz), From, as_float, 0) \
  __LW_NARROW_TOWARD(__LW_NAME(name, _ru), From, as_float, 1) \
  __LW_NARROW_TOWARD(__LW_NAME(name, _rd), From, as_float, -1)
#define __LW_NARROW_TOWARD(name, From, as_float, direction) \
  __LW_ANYWHERE __LW_SCALAR name(From a) { \
    return __lanewise::narrow_toward<__LW_NATIVE>(as_float(a), direction); \
  }

__LW_NARROW(__float2, float, float)
__LW_NARROW(__short2, short, float)
__LW_NARROW(__ushort2, unsigned short, float)
__LW_NARROW(__int2, int, __lanewise::round_to_odd)
__LW_NARROW(__uint2, unsigned, __lanewise::round_to_odd)
__LW_NARROW(__ll2, long long, __lanewise::round_to_odd)
__LW_NARROW(__ull2, unsigned long long, __lanewise::round_to_odd)

#define __LW_WIDEN_TO_SHORT(name, To, mode) \
  __LW_DEVICE To name(__LW_SCALAR a) { \
    return __lanewise::saturate<To>(__float2int_##mode(a.__value)); \
  }
#define __LW_WIDEN(mode) \
  __LW_WIDEN_TO_SHORT(__LW_NAME(__, 2short_##mode), short, mode) \
  __LW_WIDEN_TO_SHORT(__LW_NAME(__, 2ushort_##mode), unsigned short, mode) \
  __LW_DEVICE int __LW_NAME(__, 2int_##mode)(__LW_SCALAR a) { \
    return __float2int_##mode(a.__value); \
  } \
  __LW_DEVICE unsigned __LW_NAME(__, 2uint_##mode)(__LW_SCALAR a) { \
    return __float2uint_##mode(a.__value); \
  } \
  __LW_DEVICE long long __LW_NAME(__, 2ll_##mode)(__LW_SCALAR a) { \
    return __float2ll_##mode(a.__value); \
  } \
  __LW_DEVICE unsigned long long __LW_NAME(__, 2ull_##mode)(__LW_SCALAR a) { \
    return __float2ull_##mode(a.__value); \
  }

__LW_WIDEN(rn)
__LW_WIDEN(rz)
__LW_WIDEN(ru)
__LW_WIDEN(rd)
__LW_WIDEN_TO_SHORT(__LW_NAME(__, 2char_rz), signed char, rz)
__LW_WIDEN_TO_SHORT(__LW_NAME(__, 2uchar_rz), unsigned char, rz)

__LW_ANYWHERE short __LW_NAME(__, _as_short)(__LW_SCALAR a) { return __builtin_bit_cast(short, a); }
__LW_ANYWHERE unsigned short __LW_NAME(__, _as_ushort)(__LW_SCALAR a) {
  return __builtin_bit_cast(unsigned short, a);
}
__LW_ANYWHERE constexpr __LW_SCALAR __LW_NAME(__short_as_, )(short a) {
  return __builtin_bit_cast(__LW_NATIVE, a);
}
__LW_ANYWHERE constexpr __LW_SCALAR __LW_NAME(__ushort_as_, )(unsigned short a) {
  return __builtin_bit_cast(__LW_NATIVE, a);
}

__LW_ANYWHERE __LW_PAIR __LW_NAME(__halves2, 2)(__LW_SCALAR a, __LW_SCALAR b) {
  return __LW_PAIR::__of({a.__value, b.__value});
}
__LW_ANYWHERE __LW_PAIR __LW_NAME(make_, 2)(__LW_SCALAR a, __LW_SCALAR b) {
  return __LW_NAME(__halves2, 2)(a, b);
}
#define __LW_JOIN(before, after) __LW_NAME(before, after)
__LW_ANYWHERE __LW_PAIR __LW_JOIN(__LW_NAME(__, 2), 2)(__LW_SCALAR a) {
  return __LW_PAIR::__of(a.__value);
}
__LW_ANYWHERE __LW_PAIR __LW_NAME(__floats2, 2_rn)(float a, float b) {
  return __LW_PAIR::__of({__LW_NATIVE(a), __LW_NATIVE(b)});
}
__LW_ANYWHERE __LW_PAIR __LW_NAME(__float22, 2_rn)(float2 a) {
  return __LW_NAME(__floats2, 2_rn)(a.x, a.y);
}
__LW_ANYWHERE __LW_PAIR __LW_NAME(__float2, 2_rn)(float a) {
  return __LW_PAIR::__of(__LW_NATIVE(a));
}
__LW_ANYWHERE float __low2float(__LW_PAIR a) { return float(a.__both().x); }
__LW_ANYWHERE float __high2float(__LW_PAIR a) { return float(a.__both().y); }
__LW_ANYWHERE float2 __LW_NAME(__, 22float2)(__LW_PAIR a) {
  return {__low2float(a), __high2float(a)};
}
__LW_ANYWHERE __LW_SCALAR __LW_NAME(__low2, )(__LW_PAIR a) { return __LW_NATIVE(a.__both().x); }
__LW_ANYWHERE __LW_SCALAR __LW_NAME(__high2, )(__LW_PAIR a) { return __LW_NATIVE(a.__both().y); }
__LW_ANYWHERE __LW_PAIR __LW_NAME(__low2, 2)(__LW_PAIR a) { return __LW_PAIR::__of(a.__both().xx); }
__LW_ANYWHERE __LW_PAIR __LW_NAME(__high2, 2)(__LW_PAIR a) {
  return __LW_PAIR::__of(a.__both().yy);
}
__LW_ANYWHERE __LW_PAIR __lowhigh2highlow(__LW_PAIR a) { return __LW_PAIR::__of(a.__both().yx); }
__LW_ANYWHERE __LW_PAIR __LW_NAME(__lows2, 2)(__LW_PAIR a, __LW_PAIR b) {
  return __LW_PAIR::__of({a.__both().x, b.__both().x});
}
__LW_ANYWHERE __LW_PAIR __LW_NAME(__highs2, 2)(__LW_PAIR a, __LW_PAIR b) {
  return __LW_PAIR::__of({a.__both().y, b.__both().y});
}

#define __LW_SHUFFLE_16(name, Lane) \
  __LW_DEVICE __LW_PAIR name(unsigned mask, __LW_PAIR value, Lane lane, int width = 32) { \
    return __builtin_bit_cast(__LW_PAIR, name(mask, __builtin_bit_cast(int, value), lane, width)); \
  } \
  __LW_DEVICE __LW_SCALAR name(unsigned mask, __LW_SCALAR value, Lane lane, int width = 32) { \
    return __LW_NAME(__ushort_as_, )(name(mask, __LW_NAME(__, _as_ushort)(value), lane, width)); \
  }

__LW_SHUFFLE_16(__shfl_sync, int)
__LW_SHUFFLE_16(__shfl_up_sync, unsigned)
__LW_SHUFFLE_16(__shfl_down_sync, unsigned)
__LW_SHUFFLE_16(__shfl_xor_sync, int)
