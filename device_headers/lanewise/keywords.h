// CUDA's keywords, and the shorthand that the other headers are written in.
//
// The headers serve three kinds of compile. With __LW_JIT, a source is compiled at run time for the
// device alone, and we supply the C and C++ libraries. Otherwise those are the system's, and
// __CUDA__ tells the two passes of our nvcc from a host compiler, which may be one for C.
#pragma once

#define __forceinline__ __inline__ __attribute__((always_inline))
#define __inline_hint__
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __builtin_align__(bytes) __align__(bytes)
#define __device_builtin__
#define __cudart_builtin__
#define __maxnreg__(count)

#define __LW_LIST(...) __VA_ARGS__

#ifdef __CUDA__

#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __grid_constant__ __attribute__((grid_constant))
#define __launch_bounds__(...) __attribute__((launch_bounds(__VA_ARGS__)))
#define __cluster_dims__(...) _Pragma("GCC error \"thread block clusters are not supported\"")
#define __assume(condition) __builtin_assume(condition)

// Without debug information, inlined code takes the line of the user's call.
#define __LW_DEVICE __attribute__((device, always_inline, nodebug)) inline
#define __LW_ANYWHERE __attribute__((host)) __LW_DEVICE

// __LW_STANDARD is for a function that the host gets from its own library, where there is one.
#ifdef __LW_JIT
#define __LW_STANDARD __LW_ANYWHERE
#define __managed__ __device__
#else
#define __LW_STANDARD __LW_DEVICE
// Clang has this keyword only for HIP, so both passes know such a variable by its section.
#define __managed__ __device__ __attribute__((section("lanewise_managed")))
#endif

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

// libstdc++ names a struct so, after which the built-in is gone.
template <class T>
using make_unsigned = __make_unsigned(T);

template <class T, int count>
using vector = T __attribute__((ext_vector_type(count)));

}  // namespace __lanewise

#else

#include <stddef.h>

#define __host__
#define __device__
#define __global__
#define __shared__
#define __constant__
#define __managed__
#define __grid_constant__
#define __launch_bounds__(...)

#ifdef __cplusplus
#define __LW_ANYWHERE inline
#else
#define __LW_ANYWHERE static __inline__
#endif

#endif

#ifdef __cplusplus
#define __LW_CONSTEXPR __LW_ANYWHERE constexpr
#else
#define __LW_CONSTEXPR __LW_ANYWHERE
#endif
