// Arithmetic, comparisons, math and atomics for a 16-bit format. See float16.h.

// Defines an operation on scalars and on pairs. `value` is written in native operands: x, y and z.
#define __LW_BOTH_1(scalar_name, pair_name, value) \
  __LW_ANYWHERE __LW_SCALAR scalar_name(__LW_SCALAR a) { \
    const auto x = a.__value; \
    return value; \
  } \
  __LW_ANYWHERE __LW_PAIR pair_name(__LW_PAIR a) { \
    const auto x = a.__both(); \
    return __LW_PAIR::__of(value); \
  }
#define __LW_BOTH_2(name, suffix, rule, value) \
  __LW_ANYWHERE __LW_SCALAR name##suffix(__LW_SCALAR a, __LW_SCALAR b) { \
    rule const auto x = a.__value, y = b.__value; \
    return value; \
  } \
  __LW_ANYWHERE __LW_PAIR name##2##suffix(__LW_PAIR a, __LW_PAIR b) { \
    rule const auto x = a.__both(), y = b.__both(); \
    return __LW_PAIR::__of(value); \
  }
#define __LW_BOTH_3(name, suffix, value) \
  __LW_ANYWHERE __LW_SCALAR name##suffix(__LW_SCALAR a, __LW_SCALAR b, __LW_SCALAR c) { \
    const auto x = a.__value, y = b.__value, z = c.__value; \
    return value; \
  } \
  __LW_ANYWHERE __LW_PAIR name##2##suffix(__LW_PAIR a, __LW_PAIR b, __LW_PAIR c) { \
    const auto x = a.__both(), y = b.__both(), z = c.__both(); \
    return __LW_PAIR::__of(value); \
  }

#define __LW_SATURATE(value) \
  __builtin_elementwise_minimumnum(__builtin_elementwise_maximumnum(value, decltype(x)(0)), \
                                   decltype(x)(1))
#define __LW_BASIC(name, operation) \
  __LW_BOTH_2(name, , , x operation y) \
  __LW_BOTH_2(name, _rn, __LW_AS_WRITTEN, x operation y) \
  __LW_BOTH_2(name, _sat, , __LW_SATURATE(x operation y))

__LW_BASIC(__hadd, +)
__LW_BASIC(__hsub, -)
__LW_BASIC(__hmul, *)
__LW_BOTH_2(__hmin, , , __builtin_elementwise_minimumnum(x, y))
__LW_BOTH_2(__hmax, , , __builtin_elementwise_maximumnum(x, y))
__LW_BOTH_2(__hmin, _nan, , __builtin_elementwise_minimum(x, y))
__LW_BOTH_2(__hmax, _nan, , __builtin_elementwise_maximum(x, y))
__LW_BOTH_3(__hfma, , __builtin_elementwise_fma(x, y, z))
__LW_BOTH_3(__hfma, _sat, __LW_SATURATE(__builtin_elementwise_fma(x, y, z)))
__LW_BOTH_3(__hfma, _relu,
            __builtin_elementwise_maximum(__builtin_elementwise_fma(x, y, z), decltype(x)(0)))
__LW_BOTH_1(__hneg, __hneg2, -x)
__LW_BOTH_1(__habs, __habs2, __builtin_elementwise_abs(x))

__LW_ANYWHERE __LW_SCALAR __hdiv(__LW_SCALAR a, __LW_SCALAR b) { return a.__value / b.__value; }
__LW_ANYWHERE __LW_PAIR __h2div(__LW_PAIR a, __LW_PAIR b) {
  return __LW_PAIR::__of(a.__both() / b.__both());
}

// The complex product of a and b, plus c.
__LW_ANYWHERE __LW_PAIR __hcmadd(__LW_PAIR a, __LW_PAIR b, __LW_PAIR c) {
  return {__hfma(__hneg(a.y), b.y, __hfma(a.x, b.x, c.x)), __hfma(a.y, b.x, __hfma(a.x, b.y, c.y))};
}

#define __LW_THROUGH_FLOAT(name, function) \
  __LW_ANYWHERE __LW_SCALAR h##name(__LW_SCALAR a) { \
    return __LW_NATIVE(function(float(a.__value))); \
  } \
  __LW_ANYWHERE __LW_PAIR h2##name(__LW_PAIR a) { return {h##name(a.x), h##name(a.y)}; }

// A float has over twice the bits, so rounding these twice does no harm.
__LW_THROUGH_FLOAT(ceil, ceilf)
__LW_THROUGH_FLOAT(floor, floorf)
__LW_THROUGH_FLOAT(rint, rintf)
__LW_THROUGH_FLOAT(trunc, truncf)
__LW_THROUGH_FLOAT(sqrt, sqrtf)
__LW_THROUGH_FLOAT(rcp, 1 /)
__LW_THROUGH_FLOAT(tanh_approx, __tanhf)

// Single precision decides all but about one result in a thousand.
#define __LW_CORRECTLY_ROUNDED(name) \
  __LW_ANYWHERE __LW_SCALAR h##name(__LW_SCALAR a) { \
    const float near = name##f(float(a.__value)); \
    if (__lanewise::is_hard_to_round<__LW_NATIVE>(near)) { \
      return __LW_NATIVE(name(double(float(a.__value)))); \
    } \
    return __LW_NATIVE(near); \
  } \
  __LW_ANYWHERE __LW_PAIR h2##name(__LW_PAIR a) { return {h##name(a.x), h##name(a.y)}; }

__LW_CORRECTLY_ROUNDED(cos)
__LW_CORRECTLY_ROUNDED(exp)
__LW_CORRECTLY_ROUNDED(exp10)
__LW_CORRECTLY_ROUNDED(exp2)
__LW_CORRECTLY_ROUNDED(log)
__LW_CORRECTLY_ROUNDED(log10)
__LW_CORRECTLY_ROUNDED(log2)
__LW_CORRECTLY_ROUNDED(rsqrt)
__LW_CORRECTLY_ROUNDED(sin)
__LW_CORRECTLY_ROUNDED(tanh)

#define __LW_COMPARE_16(name, test) \
  __LW_ANYWHERE bool __h##name(__LW_SCALAR a, __LW_SCALAR b) { \
    const auto x = a.__value, y = b.__value; \
    return test; \
  } \
  __LW_ANYWHERE bool __hb##name##2(__LW_PAIR a, __LW_PAIR b) { \
    return __h##name(a.x, b.x) && __h##name(a.y, b.y); \
  } \
  __LW_ANYWHERE __LW_PAIR __h##name##2(__LW_PAIR a, __LW_PAIR b) { \
    return {__LW_NATIVE(__h##name(a.x, b.x)), __LW_NATIVE(__h##name(a.y, b.y))}; \
  } \
  __LW_ANYWHERE unsigned __h##name##2_mask(__LW_PAIR a, __LW_PAIR b) { \
    return __h##name(a.x, b.x) * 0xffffu | __h##name(a.y, b.y) * 0xffff0000u; \
  }

__LW_COMPARE_16(eq, x == y)
__LW_COMPARE_16(ne, (x < y) || (x > y))
__LW_COMPARE_16(lt, x < y)
__LW_COMPARE_16(le, x <= y)
__LW_COMPARE_16(gt, x > y)
__LW_COMPARE_16(ge, x >= y)
__LW_COMPARE_16(equ, !(x < y || x > y))
__LW_COMPARE_16(neu, x != y)
__LW_COMPARE_16(ltu, !(x >= y))
__LW_COMPARE_16(leu, !(x > y))
__LW_COMPARE_16(gtu, !(x <= y))
__LW_COMPARE_16(geu, !(x < y))

__LW_ANYWHERE bool __hisnan(__LW_SCALAR a) { return __hneu(a, a); }
__LW_ANYWHERE __LW_PAIR __hisnan2(__LW_PAIR a) { return __hneu2(a, a); }
__LW_ANYWHERE int __hisinf(__LW_SCALAR a) {
  const float x = a.__value;
  return isinf(x) ? (x < 0 ? -1 : 1) : 0;
}

#define __LW_OPERATOR(T, symbol, function) \
  __LW_ANYWHERE T operator symbol(const T& a, const T& b) { return function(a, b); } \
  __LW_ANYWHERE T& operator symbol## = (T & a, const T& b) { return a = function(a, b); }
#define __LW_RELATION(T, symbol, function) \
  __LW_ANYWHERE bool operator symbol(const T& a, const T& b) { return function(a, b); }
#define __LW_STEP(T, symbol, function, one) \
  __LW_ANYWHERE T& operator symbol(T& a) { return a = function(a, T(one)); } \
  __LW_ANYWHERE T operator symbol(T& a, int) { \
    const T old = a; \
    symbol a; \
    return old; \
  }
#define __LW_OPERATORS(T, suffix, all, divide, one) \
  __LW_OPERATOR(T, +, __hadd##suffix) \
  __LW_OPERATOR(T, -, __hsub##suffix) \
  __LW_OPERATOR(T, *, __hmul##suffix) \
  __LW_OPERATOR(T, /, divide) \
  __LW_RELATION(T, ==, all##eq##suffix) \
  __LW_RELATION(T, !=, all##neu##suffix) \
  __LW_RELATION(T, <, all##lt##suffix) \
  __LW_RELATION(T, <=, all##le##suffix) \
  __LW_RELATION(T, >, all##gt##suffix) \
  __LW_RELATION(T, >=, all##ge##suffix) \
  __LW_STEP(T, ++, __hadd##suffix, one) \
  __LW_STEP(T, --, __hsub##suffix, one) \
  __LW_ANYWHERE T operator+(const T& a) { return a; } \
  __LW_ANYWHERE T operator-(const T& a) { return __hneg##suffix(a); }

#ifdef __LW_WITH_OPERATORS
__LW_OPERATORS(__LW_SCALAR, , __h, __hdiv, __LW_NATIVE(1))
#endif
#ifdef __LW_WITH_PAIR_OPERATORS
__LW_OPERATORS(__LW_PAIR, 2, __hb, __h2div, __LW_NAME(__float2, 2_rn)(1))
#endif

__LW_DEVICE __LW_SCALAR atomicAdd(__LW_SCALAR* address, __LW_SCALAR value) {
  return __lanewise_atomic("fadd", "device", &address->__value, value.__value);
}
__LW_DEVICE __LW_PAIR atomicAdd(__LW_PAIR* address, __LW_PAIR value) {
  auto* both = reinterpret_cast<__LW_PAIR::__Vector*>(address);
  return __LW_PAIR::__of(__lanewise_atomic("fadd", "device", both, value.__both()));
}
