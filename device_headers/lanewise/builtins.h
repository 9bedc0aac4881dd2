// What every CUDA source sees without an #include, in any kind of compile.
#pragma once

#define __CUDACC__ 1
#define __NVCC__ 1
#define __LANEWISE__ 1
#define __CUDACC_VER_MAJOR__ 13
#define __CUDACC_VER_MINOR__ 0
#define __CUDACC_VER_BUILD__ 0
#define __CUDACC_EXTENDED_LAMBDA__ 1
#define __CUDACC_RELAXED_CONSTEXPR__ 1
#define CUDART_VERSION 13000

#include <lanewise/keywords.h>
#include <lanewise/vector_types.h>

extern const __device__ uint3 threadIdx, blockIdx;
extern const __device__ dim3 blockDim, gridDim;
constexpr int warpSize = 32;

#include <lanewise/atomics.h>
#include <lanewise/c_runtime.h>
#include <lanewise/device_runtime.h>
#include <lanewise/float_intrinsics.h>
#include <lanewise/integer_intrinsics.h>
#include <lanewise/math.h>
#include <lanewise/memory.h>
#include <lanewise/packed_integers.h>
#include <lanewise/synchronization.h>
#include <lanewise/textures.h>
