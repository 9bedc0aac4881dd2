// cuBLAS, for C and C++. toolkit/blas defines it.
#pragma once

#include <cuComplex.h>
#include <cuda_runtime_api.h>
#include <library_types.h>
#include <stdint.h>
#ifdef __cplusplus
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

// Programs test this to learn whether the API is there.
#define CUBLAS_API_H_
#define CUBLASAPI
#define CUBLASWINAPI
#define CUBLAS_VER_MAJOR 13
#define CUBLAS_VER_MINOR 0
#define CUBLAS_VER_PATCH 0
#define CUBLAS_VERSION 130000

// As X(the name after CUBLAS_STATUS_, the number, the text).
#define __LW_BLAS_STATUSES(X)                                 \
  X(SUCCESS, 0, "success")                                    \
  X(NOT_INITIALIZED, 1, "the handle is not valid")            \
  X(ALLOC_FAILED, 3, "out of memory")                         \
  X(INVALID_VALUE, 7, "invalid argument")                     \
  X(ARCH_MISMATCH, 8, "the device lacks a feature")           \
  X(MAPPING_ERROR, 11, "a copy to or from the device failed") \
  X(EXECUTION_FAILED, 13, "the work failed on the device")    \
  X(INTERNAL_ERROR, 14, "internal error")                     \
  X(NOT_SUPPORTED, 15, "operation not supported")             \
  X(LICENSE_ERROR, 16, "a licence is missing")

#define __LW_STATUS(name, number, text) CUBLAS_STATUS_##name = number,
typedef enum { __LW_BLAS_STATUSES(__LW_STATUS) } cublasStatus_t;
#undef __LW_STATUS

typedef struct cublasContext* cublasHandle_t;
typedef cudaDataType cublasDataType_t;
typedef enum {
  CUBLAS_FILL_MODE_LOWER,
  CUBLAS_FILL_MODE_UPPER,
  CUBLAS_FILL_MODE_FULL
} cublasFillMode_t;
typedef enum { CUBLAS_DIAG_NON_UNIT, CUBLAS_DIAG_UNIT } cublasDiagType_t;
typedef enum { CUBLAS_SIDE_LEFT, CUBLAS_SIDE_RIGHT } cublasSideMode_t;
typedef enum { CUBLAS_OP_N, CUBLAS_OP_T, CUBLAS_OP_C, CUBLAS_OP_HERMITAN = 2 } cublasOperation_t;
typedef enum { CUBLAS_POINTER_MODE_HOST, CUBLAS_POINTER_MODE_DEVICE } cublasPointerMode_t;
typedef enum { CUBLAS_ATOMICS_NOT_ALLOWED, CUBLAS_ATOMICS_ALLOWED } cublasAtomicsMode_t;
typedef enum {
  CUBLAS_DEFAULT_MATH,
  CUBLAS_TENSOR_OP_MATH,
  CUBLAS_PEDANTIC_MATH,
  CUBLAS_TF32_TENSOR_OP_MATH,
  CUBLAS_FP32_EMULATED_BF16X9_MATH,
  CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16
} cublasMath_t;
typedef enum {
  CUBLAS_COMPUTE_16F = 64,
  CUBLAS_COMPUTE_16F_PEDANTIC,
  CUBLAS_COMPUTE_32F = 68,
  CUBLAS_COMPUTE_32F_PEDANTIC,
  CUBLAS_COMPUTE_64F,
  CUBLAS_COMPUTE_64F_PEDANTIC,
  CUBLAS_COMPUTE_32I,
  CUBLAS_COMPUTE_32I_PEDANTIC,
  CUBLAS_COMPUTE_32F_FAST_16F,
  CUBLAS_COMPUTE_32F_FAST_16BF,
  CUBLAS_COMPUTE_32F_FAST_TF32 = 77,
  CUBLAS_COMPUTE_32F_EMULATED_16BFX9
} cublasComputeType_t;

// clang-format off
#define __LW_TO_15(X) \
  X(0) X(1) X(2) X(3) X(4) X(5) X(6) X(7) X(8) X(9) X(10) X(11) X(12) X(13) X(14) X(15)
#define __LW_ALGO(n) CUBLAS_GEMM_ALGO##n = n,
#define __LW_TENSOR_ALGO(n) CUBLAS_GEMM_ALGO##n##_TENSOR_OP = 100 + n,
typedef enum {
  CUBLAS_GEMM_DEFAULT = -1, CUBLAS_GEMM_DFALT = -1,
  __LW_TO_15(__LW_ALGO) __LW_ALGO(16) __LW_ALGO(17) __LW_ALGO(18) __LW_ALGO(19) __LW_ALGO(20)
  __LW_ALGO(21) __LW_ALGO(22) __LW_ALGO(23)
  CUBLAS_GEMM_DEFAULT_TENSOR_OP = 99, CUBLAS_GEMM_DFALT_TENSOR_OP = 99,
  __LW_TO_15(__LW_TENSOR_ALGO)
  CUBLAS_GEMM_AUTOTUNE = 999
} cublasGemmAlgo_t;
// clang-format on

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)

// The symbols of most functions have _v2 in their names, which a program may write or leave out.
#define __LW_V2_AS(name, end, ...)                    \
  cublasStatus_t cublas##name##_v2##end(__VA_ARGS__); \
  cublasStatus_t cublas##name##end(__VA_ARGS__) __asm__("cublas" #name "_v2" #end);

__LW_V2_AS(Create, , cublasHandle_t* handle)
__LW_V2_AS(Destroy, , cublasHandle_t handle)
__LW_V2_AS(GetVersion, , cublasHandle_t handle, int* version)
__LW_V2_AS(SetStream, , cublasHandle_t handle, cudaStream_t stream)
__LW_V2_AS(GetStream, , cublasHandle_t handle, cudaStream_t* stream)
__LW_V2_AS(SetPointerMode, , cublasHandle_t handle, cublasPointerMode_t mode)
__LW_V2_AS(GetPointerMode, , cublasHandle_t handle, cublasPointerMode_t* mode)
__LW_V2_AS(SetWorkspace, , cublasHandle_t handle, void* workspace, size_t bytes)
cublasStatus_t cublasSetMathMode(cublasHandle_t handle, cublasMath_t mode);
cublasStatus_t cublasGetMathMode(cublasHandle_t handle, cublasMath_t* mode);
cublasStatus_t cublasSetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t mode);
cublasStatus_t cublasGetAtomicsMode(cublasHandle_t handle, cublasAtomicsMode_t* mode);
cublasStatus_t cublasGetProperty(libraryPropertyType part, int* value);
const char* cublasGetStatusName(cublasStatus_t status);
const char* cublasGetStatusString(cublasStatus_t status);

#define __LW_TRANSFERS(name, ...)                                          \
  cublasStatus_t cublasSet##name(__VA_ARGS__);                             \
  cublasStatus_t cublasGet##name(__VA_ARGS__);                             \
  cublasStatus_t cublasSet##name##Async(__VA_ARGS__, cudaStream_t stream); \
  cublasStatus_t cublasGet##name##Async(__VA_ARGS__, cudaStream_t stream);
__LW_TRANSFERS(Vector, int n, int element_bytes, const void* from, int from_step, void* to,
               int to_step)
__LW_TRANSFERS(Matrix, int rows, int columns, int element_bytes, const void* from, int from_ld,
               void* to, int to_ld)

// Each routine has a twin whose name ends in _64, and whose sizes have 64 bits.
#define __LW_INT int
#define __LW_V2(name, ...) __LW_V2_AS(name, , cublasHandle_t handle, __VA_ARGS__)
#define __LW_V1(name, ...) cublasStatus_t cublas##name(cublasHandle_t handle, __VA_ARGS__);
#include <lanewise/blas/routines.h>

#define __LW_FACTORING(L, T)                                                                      \
  __LW_V1(L##getrfBatched, int n, T* const a[], int lda, int* pivots, int* infos, int batches)    \
  __LW_V1(L##getrsBatched, cublasOperation_t op, int n, int columns, const T* const a[], int lda, \
          const int* pivots, T* const b[], int ldb, int* info, int batches)                       \
  __LW_V1(L##getriBatched, int n, const T* const a[], int lda, const int* pivots, T* const c[],   \
          int ldc, int* infos, int batches)
__LW_FACTORING(S, float)
__LW_FACTORING(D, double)
__LW_FACTORING(C, cuComplex)
__LW_FACTORING(Z, cuDoubleComplex)
__LW_V2(Srotg, float* a, float* b, float* cosine, float* sine)
__LW_V2(Drotg, double* a, double* b, double* cosine, double* sine)
__LW_V2(Crotg, cuComplex* a, cuComplex* b, float* cosine, cuComplex* sine)
__LW_V2(Zrotg, cuDoubleComplex* a, cuDoubleComplex* b, double* cosine, cuDoubleComplex* sine)
__LW_V2(Srotmg, float* d1, float* d2, float* x1, const float* y1, float* parameters)
__LW_V2(Drotmg, double* d1, double* d2, double* x1, const double* y1, double* parameters)

#undef __LW_INT
#undef __LW_V2
#undef __LW_V1
#define __LW_INT int64_t
#define __LW_V2(name, ...) __LW_V2_AS(name, _64, cublasHandle_t handle, __VA_ARGS__)
#define __LW_V1(name, ...) cublasStatus_t cublas##name##_64(cublasHandle_t handle, __VA_ARGS__);
#include <lanewise/blas/routines.h>

#pragma GCC visibility pop
#ifdef __cplusplus
}

extern "C++" {
namespace __lanewise {

inline cublasComputeType_t compute_type(cudaDataType type) {
  return type == CUDA_R_16F                         ? CUBLAS_COMPUTE_16F
         : type == CUDA_R_32I                       ? CUBLAS_COMPUTE_32I
         : type == CUDA_R_64F || type == CUDA_C_64F ? CUBLAS_COMPUTE_64F
                                                    : CUBLAS_COMPUTE_32F;
}

}  // namespace __lanewise

#ifndef __LW_PLAIN_API
// Before CUDA 11, a type of data named the type of the computation.
#define __LW_OLD_GEMM(name, parameters, ...)                                                       \
  inline cublasStatus_t name(                                                                      \
      cublasHandle_t handle, cublasOperation_t op_a, cublasOperation_t op_b, int m, int n, int k,  \
      const void* alpha, __LW_LIST parameters, cudaDataType compute, cublasGemmAlgo_t algorithm) { \
    return name(handle, op_a, op_b, m, n, k, alpha, __VA_ARGS__,                                   \
                __lanewise::compute_type(compute), algorithm);                                     \
  }
__LW_OLD_GEMM(cublasGemmEx,
              (const void* a, cudaDataType a_type, int lda, const void* b, cudaDataType b_type,
               int ldb, const void* beta, void* c, cudaDataType c_type, int ldc),
              a, a_type, lda, b, b_type, ldb, beta, c, c_type, ldc)
__LW_OLD_GEMM(cublasGemmBatchedEx,
              (const void* const a[], cudaDataType a_type, int lda, const void* const b[],
               cudaDataType b_type, int ldb, const void* beta, void* const c[], cudaDataType c_type,
               int ldc, int batches),
              a, a_type, lda, b, b_type, ldb, beta, c, c_type, ldc, batches)
__LW_OLD_GEMM(cublasGemmStridedBatchedEx,
              (const void* a, cudaDataType a_type, int lda, long long a_stride, const void* b,
               cudaDataType b_type, int ldb, long long b_stride, const void* beta, void* c,
               cudaDataType c_type, int ldc, long long c_stride, int batches),
              a, a_type, lda, a_stride, b, b_type, ldb, b_stride, beta, c, c_type, ldc, c_stride,
              batches)
#endif
}
#endif
