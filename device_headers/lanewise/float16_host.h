// A 16-bit format for a host compiler, which may have no such type: its structs, and conversions.
// Arithmetic goes through float. See float16.h.

#include <lanewise/float16_bits.h>

struct alignas(2) __LW_SCALAR_RAW {
  unsigned short x;
};

struct alignas(4) __LW_PAIR_RAW {
  unsigned short x, y;
};

struct __LW_SCALAR {
  unsigned short __x;

  __LW_SCALAR() = default;
  constexpr __LW_SCALAR(const __LW_SCALAR_RAW& raw) : __x(raw.x) {}
  __LW_SCALAR(double x) : __x(__lanewise::__LW_NAME(bits_of_, )::narrow(x)) {}
  operator __LW_SCALAR_RAW() const { return {__x}; }
  operator float() const { return __lanewise::__LW_NAME(bits_of_, )::widen(__x); }

  __LW_SCALAR& operator+=(__LW_SCALAR other) { return *this = *this + other; }
  __LW_SCALAR& operator-=(__LW_SCALAR other) { return *this = *this - other; }
  __LW_SCALAR& operator*=(__LW_SCALAR other) { return *this = *this * other; }
  __LW_SCALAR& operator/=(__LW_SCALAR other) { return *this = *this / other; }
};

// Each operation rounds, as it does in a kernel.
#define __LW_HOST_OPERATOR(name, symbol) \
  inline __LW_SCALAR name(__LW_SCALAR a, __LW_SCALAR b) { return float(a) symbol float(b); } \
  template <class T, typename std::enable_if<std::is_same<T, __LW_SCALAR>::value, int>::type = 0> \
  T operator symbol(const T& a, const T& b) { \
    return name(a, b); \
  }
__LW_HOST_OPERATOR(__hadd, +)
__LW_HOST_OPERATOR(__hsub, -)
__LW_HOST_OPERATOR(__hmul, *)
__LW_HOST_OPERATOR(__hdiv, /)

#define __LW_HOST_COMPARISON(name, symbol) \
  inline bool name(__LW_SCALAR a, __LW_SCALAR b) { return float(a) symbol float(b); }
__LW_HOST_COMPARISON(__heq, ==)
__LW_HOST_COMPARISON(__hlt, <)
__LW_HOST_COMPARISON(__hle, <=)
__LW_HOST_COMPARISON(__hgt, >)
__LW_HOST_COMPARISON(__hge, >=)
inline bool __hne(__LW_SCALAR a, __LW_SCALAR b) { return __hlt(a, b) || __hgt(a, b); }
inline bool __hisnan(__LW_SCALAR a) { return !__heq(a, a); }
inline int __hisinf(__LW_SCALAR a) { return std::isinf(float(a)) ? (float(a) < 0 ? -1 : 1) : 0; }
inline __LW_SCALAR __habs(__LW_SCALAR a) { return std::fabs(float(a)); }
inline __LW_SCALAR __hneg(__LW_SCALAR a) { return -float(a); }
inline __LW_SCALAR __hmin(__LW_SCALAR a, __LW_SCALAR b) { return std::fmin(float(a), float(b)); }
inline __LW_SCALAR __hmax(__LW_SCALAR a, __LW_SCALAR b) { return std::fmax(float(a), float(b)); }

struct alignas(4) __LW_PAIR {
  __LW_SCALAR x, y;

  __LW_PAIR() = default;
  constexpr __LW_PAIR(const __LW_SCALAR& x, const __LW_SCALAR& y) : x(x), y(y) {}
  __LW_PAIR(const __LW_PAIR_RAW& raw) : x(__LW_SCALAR_RAW{raw.x}), y(__LW_SCALAR_RAW{raw.y}) {}
  operator __LW_PAIR_RAW() const { return {x.__x, y.__x}; }
};

inline float __LW_NAME(__, 2float)(__LW_SCALAR a) { return a; }
inline __LW_SCALAR __LW_NAME(__float2, )(float a) { return a; }
inline __LW_SCALAR __LW_NAME(__float2, _rn)(float a) { return a; }
inline __LW_SCALAR __LW_NAME(__double2, )(double a) { return a; }
inline __LW_SCALAR __LW_NAME(__int2, _rn)(int a) { return a; }
inline unsigned short __LW_NAME(__, _as_ushort)(__LW_SCALAR a) { return a.__x; }
inline __LW_SCALAR __LW_NAME(__ushort_as_, )(unsigned short a) { return __LW_SCALAR_RAW{a}; }
inline __LW_PAIR __LW_NAME(make_, 2)(__LW_SCALAR a, __LW_SCALAR b) { return {a, b}; }
inline __LW_PAIR __LW_NAME(__halves2, 2)(__LW_SCALAR a, __LW_SCALAR b) { return {a, b}; }
inline __LW_PAIR __LW_NAME(__floats2, 2_rn)(float a, float b) { return {a, b}; }
inline __LW_PAIR __LW_NAME(__float2, 2_rn)(float a) { return {a, a}; }
inline __LW_PAIR __LW_NAME(__float22, 2_rn)(float2 a) { return {a.x, a.y}; }
inline float2 __LW_NAME(__, 22float2)(__LW_PAIR a) { return {a.x, a.y}; }
inline float __low2float(__LW_PAIR a) { return a.x; }
inline float __high2float(__LW_PAIR a) { return a.y; }
