// cuFFT, for C and C++. toolkit/fft defines it.
#pragma once

#include <cuComplex.h>
#include <cuda_runtime_api.h>
#include <library_types.h>

// Programs test this to learn whether the API is there.
#define _CUFFT_H_
#define CUFFTAPI
#define CUFFT_VER_MAJOR 12
#define CUFFT_VER_MINOR 0
#define CUFFT_VER_PATCH 0
#define CUFFT_VERSION 12000
#define CUFFT_FORWARD (-1)
#define CUFFT_INVERSE 1

// clang-format off
typedef enum cufftResult_t {
  CUFFT_SUCCESS, CUFFT_INVALID_PLAN, CUFFT_ALLOC_FAILED, CUFFT_INVALID_TYPE, CUFFT_INVALID_VALUE,
  CUFFT_INTERNAL_ERROR, CUFFT_EXEC_FAILED, CUFFT_SETUP_FAILED, CUFFT_INVALID_SIZE,
  CUFFT_UNALIGNED_DATA, CUFFT_INCOMPLETE_PARAMETER_LIST, CUFFT_INVALID_DEVICE, CUFFT_PARSE_ERROR,
  CUFFT_NO_WORKSPACE, CUFFT_NOT_IMPLEMENTED, CUFFT_LICENSE_ERROR, CUFFT_NOT_SUPPORTED,
  CUFFT_MISSING_DEPENDENCY, CUFFT_NVRTC_FAILURE, CUFFT_NVJITLINK_FAILURE, CUFFT_NVSHMEM_FAILURE
} cufftResult;
// clang-format on

typedef enum cufftType_t {
  CUFFT_C2C = 0x29,
  CUFFT_R2C,
  CUFFT_C2R = 0x2c,
  CUFFT_Z2Z = 0x69,
  CUFFT_D2Z,
  CUFFT_Z2D = 0x6c
} cufftType;

typedef int cufftHandle;
typedef float cufftReal;
typedef double cufftDoubleReal;
typedef cuComplex cufftComplex;
typedef cuDoubleComplex cufftDoubleComplex;

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

// The four functions that take one description of a transform.
#define __LW_PLANS(end, ...)                                       \
  cufftResult cufftPlan##end(cufftHandle* plan, __VA_ARGS__);      \
  cufftResult cufftEstimate##end(__VA_ARGS__, size_t* work_bytes); \
  __LW_MAKES(end, __VA_ARGS__)
#define __LW_MAKES(end, ...)                                                         \
  cufftResult cufftMakePlan##end(cufftHandle plan, __VA_ARGS__, size_t* work_bytes); \
  cufftResult cufftGetSize##end(cufftHandle plan, __VA_ARGS__, size_t* work_bytes);
#define __LW_MANY(Int)                                                                             \
  int rank, Int *sizes, Int *in_sizes, Int in_step, Int in_distance, Int *out_sizes, Int out_step, \
      Int out_distance, cufftType type, Int batches
__LW_PLANS(1d, int x, cufftType type, int batches)
__LW_PLANS(2d, int x, int y, cufftType type)
__LW_PLANS(3d, int x, int y, int z, cufftType type)
__LW_PLANS(Many, __LW_MANY(int))
__LW_MAKES(Many64, __LW_MANY(long long))

cufftResult cufftCreate(cufftHandle* plan);
cufftResult cufftDestroy(cufftHandle plan);
cufftResult cufftGetSize(cufftHandle plan, size_t* work_bytes);
cufftResult cufftSetStream(cufftHandle plan, cudaStream_t stream);
cufftResult cufftSetWorkArea(cufftHandle plan, void* work_area);
cufftResult cufftSetAutoAllocation(cufftHandle plan, int allocates);
cufftResult cufftGetVersion(int* version);
cufftResult cufftGetProperty(libraryPropertyType part, int* value);

cufftResult cufftExecC2C(cufftHandle plan, cufftComplex* in, cufftComplex* out, int direction);
cufftResult cufftExecR2C(cufftHandle plan, cufftReal* in, cufftComplex* out);
cufftResult cufftExecC2R(cufftHandle plan, cufftComplex* in, cufftReal* out);
cufftResult cufftExecZ2Z(cufftHandle plan, cufftDoubleComplex* in, cufftDoubleComplex* out,
                         int direction);
cufftResult cufftExecD2Z(cufftHandle plan, cufftDoubleReal* in, cufftDoubleComplex* out);
cufftResult cufftExecZ2D(cufftHandle plan, cufftDoubleComplex* in, cufftDoubleReal* out);

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
