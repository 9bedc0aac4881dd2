// The many forms of cuBLAS's general product.

#include "blas/product.h"

using namespace lanewise;
using namespace lanewise::blas;

namespace {

struct Shape {
  Size m, n, k, batches;
};

void multiply(Call& call, Shape shape, const void* alpha, const Matrices& a, const Matrices& b,
              const void* beta, const Matrices& c, cublasComputeType_t compute) {
  const cudaDataType type = c.arrays.type;
  const cudaDataType scale = Product::scale_type(a.arrays.type, b.arrays.type, type, compute);
  const Product product(shape.m, shape.n, shape.k, shape.batches, a, b);
  product.check_inputs(call);
  call.check("C", c.arrays, span_of(shape.m, shape.n, c.ld), shape.batches);
  call.submit(product.nanoseconds(), [=, alpha = Factor(call, alpha, scale),
                                      beta = Factor(call, beta, scale)](Team& team) {
    const Destination all{nullptr, type, c.ld, alpha.get(), beta.get()};
    product.share_blocks(team, [&](const Block& block) {
      Destination to = all;
      to.corner = c.arrays.address(block.batch, block.row + block.column * c.ld);
      product.compute(block, to);
    });
  });
}

// `Pointer` is to one matrix, or to a table of addresses.
template <class Pointer>
void gemm_batched_ex(Call call, Op op_a, Op op_b, Size m, Size n, Size k, const void* alpha,
                     Pointer a, cudaDataType a_type, Size lda, Pointer b, cudaDataType b_type,
                     Size ldb, const void* beta, Pointer c, cudaDataType c_type, Size ldc,
                     Size batches, cublasComputeType_t compute, cublasGemmAlgo_t) {
  multiply(call, {m, n, k, batches}, alpha, {{a, a_type}, lda, op_a}, {{b, b_type}, ldb, op_b},
           beta, {{c, c_type}, ldc}, compute);
}

void gemm_ex(Call call, Op op_a, Op op_b, Size m, Size n, Size k, const void* alpha, const void* a,
             cudaDataType a_type, Size lda, const void* b, cudaDataType b_type, Size ldb,
             const void* beta, void* c, cudaDataType c_type, Size ldc, cublasComputeType_t compute,
             cublasGemmAlgo_t algorithm) {
  gemm_batched_ex<const void*>(std::move(call), op_a, op_b, m, n, k, alpha, a, a_type, lda, b,
                               b_type, ldb, beta, c, c_type, ldc, 1, compute, algorithm);
}

void gemm_strided_ex(Call call, Op op_a, Op op_b, Size m, Size n, Size k, const void* alpha,
                     const void* a, cudaDataType a_type, Size lda, int64_t a_stride, const void* b,
                     cudaDataType b_type, Size ldb, int64_t b_stride, const void* beta, void* c,
                     cudaDataType c_type, Size ldc, int64_t c_stride, Size batches,
                     cublasComputeType_t compute, cublasGemmAlgo_t) {
  multiply(call, {m, n, k, batches}, alpha, {{a, a_type, a_stride}, lda, op_a},
           {{b, b_type, b_stride}, ldb, op_b}, beta, {{c, c_type, c_stride}, ldc}, compute);
}

void sgemm_ex(Call call, Op op_a, Op op_b, Size m, Size n, Size k, const float* alpha,
              const void* a, cudaDataType a_type, Size lda, const void* b, cudaDataType b_type,
              Size ldb, const float* beta, void* c, cudaDataType c_type, Size ldc) {
  gemm_ex(std::move(call), op_a, op_b, m, n, k, alpha, a, a_type, lda, b, b_type, ldb, beta, c,
          c_type, ldc, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}

template <class T>
void gemm_strided(Call call, Op op_a, Op op_b, Size m, Size n, Size k, const T* alpha, const T* a,
                  Size lda, int64_t a_stride, const T* b, Size ldb, int64_t b_stride, const T* beta,
                  T* c, Size ldc, int64_t c_stride, Size batches) {
  multiply(call, {m, n, k, batches}, alpha, {{a, a_stride}, lda, op_a}, {{b, b_stride}, ldb, op_b},
           beta, {{c, c_stride}, ldc}, __lanewise::compute_type(data_type<T>));
}

template <class T>
void gemm(Call call, Op op_a, Op op_b, Size m, Size n, Size k, const T* alpha, const T* a, Size lda,
          const T* b, Size ldb, const T* beta, T* c, Size ldc) {
  gemm_strided(std::move(call), op_a, op_b, m, n, k, alpha, a, lda, 0, b, ldb, 0, beta, c, ldc, 0,
               1);
}

template <class T>
void gemm_batched(Call call, Op op_a, Op op_b, Size m, Size n, Size k, const T* alpha,
                  const T* const* a, Size lda, const T* const* b, Size ldb, const T* beta,
                  T* const* c, Size ldc, Size batches) {
  multiply(call, {m, n, k, batches}, alpha, {a, lda, op_a}, {b, ldb, op_b}, beta, {c, ldc},
           __lanewise::compute_type(data_type<T>));
}

}  // namespace

LANEWISE_ALL(LANEWISE_BLAS_V2, gemm, gemm)
LANEWISE_COMPLEX(LANEWISE_BLAS_V1, gemm3m, gemm)
LANEWISE_ALL(LANEWISE_BLAS_V1, gemmBatched, gemm_batched)
LANEWISE_ALL(LANEWISE_BLAS_V1, gemmStridedBatched, gemm_strided)
LANEWISE_BLAS_V1(Hgemm, gemm<Float16>)
LANEWISE_BLAS_V1(HgemmBatched, gemm_batched<Float16>)
LANEWISE_BLAS_V1(HgemmStridedBatched, gemm_strided<Float16>)
LANEWISE_BLAS_V1(SgemmEx, sgemm_ex)
LANEWISE_BLAS_V1(GemmEx, gemm_ex)
LANEWISE_BLAS_V1(GemmBatchedEx, gemm_batched_ex<const void* const*>)
LANEWISE_BLAS_V1(GemmStridedBatchedEx, gemm_strided_ex)
