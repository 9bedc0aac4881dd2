// What the floats of 8 bits and fewer take from the prelude, for a host compiler, which has none.
#pragma once

#include <cuda_fp16.h>

#include <algorithm>
#include <cmath>
#include <limits>
#include <type_traits>

#define __LW_AS_WRITTEN

namespace __lanewise {

using std::max;
using std::min;

template <class Result, class T>
using if_numbers = typename std::enable_if<std::is_arithmetic<T>::value, Result>::type;

// A long double holds any integer.
inline float round_to_odd(long double x) {
  const float nearest = float(x);
  if (nearest == x || __builtin_bit_cast(int, nearest) % 2 != 0) return nearest;
  return std::nexttoward(nearest, x);
}

template <class T>
T clamp_to(float x) {
  using Limits = std::numeric_limits<T>;
  if (!Limits::is_integer || std::is_same<T, bool>::value) return T(x);
  return x != x                  ? 0
         : x <= Limits::lowest() ? Limits::lowest()
         : x >= Limits::max()    ? Limits::max()
                                 : T(x);
}

}  // namespace __lanewise
