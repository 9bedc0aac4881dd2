// CUDA's keywords, and the shorthand that the other headers are written in.
#pragma once

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __managed__ __device__
#define __grid_constant__ __attribute__((grid_constant))
#define __forceinline__ __inline__ __attribute__((always_inline))
#define __inline_hint__
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __maxnreg__(count)
#define __cluster_dims__(...) _Pragma("GCC error \"thread block clusters are not supported\"")
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __assume(condition) __builtin_assume(condition)

// Without debug information, inlined code takes the line of the user's call.
#define __LW_DEVICE __attribute__((device, always_inline, nodebug)) inline
#define __LW_ANYWHERE __attribute__((host)) __LW_DEVICE

// At the start of a body: never fuse or approximate what follows.
#define __LW_AS_WRITTEN _Pragma("clang fp contract(off)")

using size_t = decltype(sizeof(0));
using ptrdiff_t = long;

#define NULL __null

namespace __lanewise {

template <class T>
using type = T;

template <bool condition, class T>
struct enable_if {};
template <class T>
struct enable_if<true, T> {
  using type = T;
};

// Result, if all the other types are arithmetic.
template <class Result, class... Ts>
using if_numbers = typename enable_if<(__is_arithmetic(Ts) && ...), Result>::type;

template <class T, int count>
using vector = T __attribute__((ext_vector_type(count)));

}  // namespace __lanewise
