// cuSPARSE's generic products with dense vectors and matrices, for C and C++. toolkit/sparse
// defines them.
#pragma once

#include <cuComplex.h>
#include <cuda_runtime_api.h>
#include <library_types.h>
#include <stdint.h>
#ifdef __cplusplus
#include <cuda_fp16.h>
#endif

// Programs test this to learn whether the API is there.
#define CUSPARSEAPI
#define CUSPARSE_VER_MAJOR 12
#define CUSPARSE_VER_MINOR 0
#define CUSPARSE_VER_PATCH 0
#define CUSPARSE_VERSION 12000

// As X(the name after CUSPARSE_STATUS_, the text), numbered from zero.
#define __LW_SPARSE_STATUSES(X)                                        \
  X(SUCCESS, "success")                                                \
  X(NOT_INITIALIZED, "the handle is not valid")                        \
  X(ALLOC_FAILED, "out of memory")                                     \
  X(INVALID_VALUE, "invalid argument")                                 \
  X(ARCH_MISMATCH, "the device lacks a feature")                       \
  X(MAPPING_ERROR, "the device's memory cannot be reached")            \
  X(EXECUTION_FAILED, "the work failed on the device")                 \
  X(INTERNAL_ERROR, "internal error")                                  \
  X(MATRIX_TYPE_NOT_SUPPORTED, "that type of matrix is not supported") \
  X(ZERO_PIVOT, "a pivot is zero")                                     \
  X(NOT_SUPPORTED, "operation not supported")                          \
  X(INSUFFICIENT_RESOURCES, "too few resources")

#define __LW_STATUS(name, text) CUSPARSE_STATUS_##name,
typedef enum { __LW_SPARSE_STATUSES(__LW_STATUS) } cusparseStatus_t;
#undef __LW_STATUS

typedef enum { CUSPARSE_POINTER_MODE_HOST, CUSPARSE_POINTER_MODE_DEVICE } cusparsePointerMode_t;
typedef enum { CUSPARSE_INDEX_BASE_ZERO, CUSPARSE_INDEX_BASE_ONE } cusparseIndexBase_t;
typedef enum { CUSPARSE_INDEX_16U = 1, CUSPARSE_INDEX_32I, CUSPARSE_INDEX_64I } cusparseIndexType_t;
typedef enum { CUSPARSE_FORMAT_CSR = 1, CUSPARSE_FORMAT_CSC, CUSPARSE_FORMAT_COO } cusparseFormat_t;
typedef enum { CUSPARSE_ORDER_COL = 1, CUSPARSE_ORDER_ROW } cusparseOrder_t;
typedef enum {
  CUSPARSE_OPERATION_NON_TRANSPOSE,
  CUSPARSE_OPERATION_TRANSPOSE,
  CUSPARSE_OPERATION_CONJUGATE_TRANSPOSE
} cusparseOperation_t;
typedef enum {
  CUSPARSE_MATRIX_TYPE_GENERAL,
  CUSPARSE_MATRIX_TYPE_SYMMETRIC,
  CUSPARSE_MATRIX_TYPE_HERMITIAN,
  CUSPARSE_MATRIX_TYPE_TRIANGULAR
} cusparseMatrixType_t;
typedef enum {
  CUSPARSE_SPMV_ALG_DEFAULT,
  CUSPARSE_SPMV_COO_ALG1,
  CUSPARSE_SPMV_CSR_ALG1,
  CUSPARSE_SPMV_CSR_ALG2,
  CUSPARSE_SPMV_COO_ALG2
} cusparseSpMVAlg_t;
typedef enum {
  CUSPARSE_SPMM_ALG_DEFAULT,
  CUSPARSE_SPMM_COO_ALG1,
  CUSPARSE_SPMM_COO_ALG2,
  CUSPARSE_SPMM_COO_ALG3,
  CUSPARSE_SPMM_CSR_ALG1,
  CUSPARSE_SPMM_COO_ALG4,
  CUSPARSE_SPMM_CSR_ALG2,
  CUSPARSE_SPMM_CSR_ALG3 = 12
} cusparseSpMMAlg_t;

typedef struct cusparseContext* cusparseHandle_t;
typedef struct cusparseMatDescr* cusparseMatDescr_t;
typedef struct cusparseSpMatDescr* cusparseSpMatDescr_t;
typedef struct cusparseDnVecDescr* cusparseDnVecDescr_t;
typedef struct cusparseDnMatDescr* cusparseDnMatDescr_t;
typedef const struct cusparseSpMatDescr* cusparseConstSpMatDescr_t;
typedef const struct cusparseDnVecDescr* cusparseConstDnVecDescr_t;
typedef const struct cusparseDnMatDescr* cusparseConstDnMatDescr_t;

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
#define __LW_SPARSE(name, ...) cusparseStatus_t cusparse##name(__VA_ARGS__);

const char* cusparseGetErrorName(cusparseStatus_t status);
const char* cusparseGetErrorString(cusparseStatus_t status);
__LW_SPARSE(Create, cusparseHandle_t* handle)
__LW_SPARSE(Destroy, cusparseHandle_t handle)
__LW_SPARSE(GetVersion, cusparseHandle_t handle, int* version)
__LW_SPARSE(GetProperty, libraryPropertyType part, int* value)
__LW_SPARSE(SetStream, cusparseHandle_t handle, cudaStream_t stream)
__LW_SPARSE(GetStream, cusparseHandle_t handle, cudaStream_t* stream)
__LW_SPARSE(SetPointerMode, cusparseHandle_t handle, cusparsePointerMode_t mode)
__LW_SPARSE(GetPointerMode, cusparseHandle_t handle, cusparsePointerMode_t* mode)

// Only the older routines read such a descriptor, but programs that have left those still make one.
__LW_SPARSE(CreateMatDescr, cusparseMatDescr_t* descriptor)
__LW_SPARSE(DestroyMatDescr, cusparseMatDescr_t descriptor)
__LW_SPARSE(SetMatType, cusparseMatDescr_t descriptor, cusparseMatrixType_t type)
__LW_SPARSE(SetMatIndexBase, cusparseMatDescr_t descriptor, cusparseIndexBase_t base)

#define __LW_COMPRESSED(name, Const, Void)                                                  \
  __LW_SPARSE(Create##Const##name, cusparse##Const##SpMatDescr_t* matrix, int64_t rows,     \
              int64_t columns, int64_t entries, Void* offsets, Void* indices, Void* values, \
              cusparseIndexType_t offset_type, cusparseIndexType_t index_type,              \
              cusparseIndexBase_t base, cudaDataType type)
#define __LW_DESCRIPTORS(Const, Void)                                                    \
  __LW_COMPRESSED(Csr, Const, Void)                                                      \
  __LW_COMPRESSED(Csc, Const, Void)                                                      \
  __LW_SPARSE(Create##Const##Coo, cusparse##Const##SpMatDescr_t* matrix, int64_t rows,   \
              int64_t columns, int64_t entries, Void* row_indices, Void* column_indices, \
              Void* values, cusparseIndexType_t index_type, cusparseIndexBase_t base,    \
              cudaDataType type)                                                         \
  __LW_SPARSE(Create##Const##DnVec, cusparse##Const##DnVecDescr_t* vector, int64_t size, \
              Void* values, cudaDataType type)                                           \
  __LW_SPARSE(Create##Const##DnMat, cusparse##Const##DnMatDescr_t* matrix, int64_t rows, \
              int64_t columns, int64_t ld, Void* values, cudaDataType type, cusparseOrder_t order)
__LW_DESCRIPTORS(, void)
__LW_DESCRIPTORS(Const, const void)

#define __LW_VALUES(Kind)                                                         \
  __LW_SPARSE(Destroy##Kind, cusparseConst##Kind##Descr_t descriptor)             \
  __LW_SPARSE(Kind##GetValues, cusparse##Kind##Descr_t descriptor, void** values) \
  __LW_SPARSE(Kind##SetValues, cusparse##Kind##Descr_t descriptor, void* values)
__LW_VALUES(SpMat)
__LW_VALUES(DnVec)
__LW_VALUES(DnMat)

__LW_SPARSE(SpMatGetSize, cusparseConstSpMatDescr_t matrix, int64_t* rows, int64_t* columns,
            int64_t* entries)
__LW_SPARSE(CsrSetPointers, cusparseSpMatDescr_t matrix, void* offsets, void* indices, void* values)
__LW_SPARSE(CscSetPointers, cusparseSpMatDescr_t matrix, void* offsets, void* indices, void* values)
__LW_SPARSE(CooSetPointers, cusparseSpMatDescr_t matrix, void* rows, void* columns, void* values)
__LW_SPARSE(CsrSetStridedBatch, cusparseSpMatDescr_t matrix, int batches, int64_t offsets_stride,
            int64_t entries_stride)
__LW_SPARSE(CooSetStridedBatch, cusparseSpMatDescr_t matrix, int batches, int64_t stride)
__LW_SPARSE(DnMatSetStridedBatch, cusparseDnMatDescr_t matrix, int batches, int64_t stride)

#define __LW_PRODUCT(name, ...)                                                       \
  __LW_SPARSE(name##_bufferSize, cusparseHandle_t handle, __VA_ARGS__, size_t* bytes) \
  __LW_SPARSE(name##_preprocess, cusparseHandle_t handle, __VA_ARGS__, void* buffer)  \
  __LW_SPARSE(name, cusparseHandle_t handle, __VA_ARGS__, void* buffer)
__LW_PRODUCT(SpMV, cusparseOperation_t op, const void* alpha, cusparseConstSpMatDescr_t a,
             cusparseConstDnVecDescr_t x, const void* beta, cusparseDnVecDescr_t y,
             cudaDataType compute, cusparseSpMVAlg_t algorithm)
__LW_PRODUCT(SpMM, cusparseOperation_t op_a, cusparseOperation_t op_b, const void* alpha,
             cusparseConstSpMatDescr_t a, cusparseConstDnMatDescr_t b, const void* beta,
             cusparseDnMatDescr_t c, cudaDataType compute, cusparseSpMMAlg_t algorithm)

#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
