#pragma once

// cuBLASLt's descriptors on the CPU. Each fits in the opaque struct that programs may provide.

#include "blas/call.h"

namespace lanewise::blas {

extern Library lt_library;

struct Layout {
  cudaDataType type;
  std::uint64_t rows, columns;
  int64_t ld;
  cublasLtOrder_t order = CUBLASLT_ORDER_COL;
  std::int32_t batches = 1;
  int64_t stride = 0;
};

struct Operation {
  cublasComputeType_t compute;
  cudaDataType scale;
  cublasLtPointerMode_t pointer_mode = CUBLASLT_POINTER_MODE_HOST;
  cublasOperation_t op_a = CUBLAS_OP_N, op_b = CUBLAS_OP_N, op_c = CUBLAS_OP_N;
  cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_DEFAULT;
  void* bias = nullptr;
  int64_t bias_stride = 0;
  std::int32_t bias_type = -1;  // that of the result
  void* aux = nullptr;
  int64_t aux_ld = 0, aux_stride = 0;
  std::int32_t aux_type = -1;
  // Hints.
  std::int32_t processors = 0;
  std::int8_t is_fast = 0;
};

}  // namespace lanewise::blas
