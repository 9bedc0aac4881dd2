// What the translations of cupyx.jit call. Arithmetic is NumPy's.
#pragma once

#include <assert.h>

template <int axes>
struct CupyCoordinates {
  ptrdiff_t each[axes];
};

template <class... Index>
__device__ CupyCoordinates<sizeof...(Index)> cupy_coordinates(Index... indices) {
  return {{indices...}};
}

inline __device__ unsigned cupy_lane() {
  return (threadIdx.x + blockDim.x * (threadIdx.y + blockDim.y * threadIdx.z)) % 32;
}

template <class T>
constexpr bool cupy_is_whole = __is_integral(T);

template <class T>
__device__ auto cupy_absolute(T a) {
  if constexpr (__is_unsigned(T)) {
    return a;
  } else {
    return abs(a);
  }
}

template <class T>
__device__ T cupy_minimum(T a, T b) {
  return a < b || a != a ? a : b;
}

template <class T>
__device__ T cupy_maximum(T a, T b) {
  return a > b || a != a ? a : b;
}

template <class T>
__device__ T cupy_floor_divide(T a, T b) {
  if constexpr (cupy_is_whole<T>) {
    return b == 0 ? 0 : a / b - (a % b != 0 && (a < 0) != (b < 0));
  } else {
    return floor(a / b);
  }
}

template <class T>
__device__ T cupy_remainder(T a, T b) {
  return cupy_is_whole<T> && b == 0 ? 0 : a - cupy_floor_divide(a, b) * b;
}

template <class T>
__device__ T cupy_power(T a, T b) {
  if constexpr (cupy_is_whole<T>) {
    T result = 1;
    for (; b > 0; b /= 2, a *= a) result *= b % 2 ? a : 1;
    return result;
  } else {
    return pow(a, b);
  }
}
