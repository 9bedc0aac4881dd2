// cuSPARSE's products in each format, against dense ones.
// FLAGS: -std=c++20 -lcusparse
#include <cusparse.h>

#include "matrices.h"

#define DOES(...) CHECK((__VA_ARGS__) == CUSPARSE_STATUS_SUCCESS)

cusparseHandle_t handle;

template <class T, class Index>
cusparseSpMatDescr_t compress(const Model& a, int format, cudaDataType type) {
  const auto base = cusparseIndexBase_t(between(0, 1));
  const auto width = sizeof(Index) == 4 ? CUSPARSE_INDEX_32I : CUSPARSE_INDEX_64I;
  const Model lines = apply(format == CUSPARSE_FORMAT_CSC, a);
  Index *offsets = managed<Index>(lines.rows + 1), *rows = managed<Index>(a.values.size()),
        *indices = managed<Index>(a.values.size());
  T* values = managed<T>(a.values.size());
  int count = 0;
  for (int i = 0; offsets[i] = count + base, i < lines.rows; ++i) {
    for (int j = 0; j < lines.columns; ++j) {
      if (lines(i, j) == 0.0) continue;
      rows[count] = i + base, indices[count] = j + base, values[count++] = narrow<T>(lines(i, j));
    }
  }
  cusparseSpMatDescr_t made;
  if (format == CUSPARSE_FORMAT_COO) {
    DOES(cusparseCreateCoo(&made, a.rows, a.columns, count, rows, indices, values, width, base,
                           type));
  } else {
    DOES((format == CUSPARSE_FORMAT_CSR ? cusparseCreateCsr : cusparseCreateCsc)(
        &made, a.rows, a.columns, count, offsets, indices, values, width, width, base, type));
  }
  return made;
}

template <class T, class Index, class Scale = T>
void multiply(cudaDataType type, cudaDataType compute) {
  for (int round = 0; round < 18; ++round) {
    const int m = between(1, round < 15 ? 20 : 900), k = between(1, 30), n = between(1, 40);
    const auto op = cusparseOperation_t(between(0, is_complex<T> ? 2 : 1));
    Model a = model(op ? k : m, op ? m : k, [](int, int) { return between(0, 3) ? 0 : any<T>(); });
    a(0, 0) = 1;
    const cusparseSpMatDescr_t sparse = compress<T, Index>(a, 1 + round % 3, type);
    const Scale alpha = narrow<Scale>(any<T>()), beta = narrow<Scale>(any<T>());
    size_t bytes = 0;

    const Vector<T> x(k, 1), y(m, 1);
    cusparseDnVecDescr_t in, out;
    DOES(cusparseCreateDnVec(&in, k, x.data, type));
    DOES(cusparseCreateDnVec(&out, m, y.data, type));
    DOES(cusparseSpMV_bufferSize(handle, op, &alpha, sparse, in, &beta, out, compute,
                                 CUSPARSE_SPMV_ALG_DEFAULT, &bytes));
    DOES(cusparseSpMV(handle, op, &alpha, sparse, in, &beta, out, compute,
                      CUSPARSE_SPMV_ALG_DEFAULT, managed<char>(bytes + 1)));
    CHECK(y.holds(widen(alpha) * (apply(op, a) * x.start) + widen(beta) * y.start));

    const bool is_by_rows = between(0, 1);
    const auto op_b = cusparseOperation_t(between(0, 1));
    const Model right = random_model<T>(op_b ? n : k, op_b ? k : n), start = random_model<T>(m, n);
    const Matrix<T> b(apply(is_by_rows, right)), c(apply(is_by_rows, start));
    const auto order = is_by_rows ? CUSPARSE_ORDER_ROW : CUSPARSE_ORDER_COL;
    cusparseDnMatDescr_t dense, result;
    DOES(cusparseCreateDnMat(&dense, right.rows, right.columns, b.ld, b.data, type, order));
    DOES(cusparseCreateDnMat(&result, m, n, c.ld, c.data, type, order));
    DOES(cusparseSpMM_bufferSize(handle, op, op_b, &alpha, sparse, dense, &beta, result, compute,
                                 CUSPARSE_SPMM_ALG_DEFAULT, &bytes));
    DOES(cusparseSpMM(handle, op, op_b, &alpha, sparse, dense, &beta, result, compute,
                      CUSPARSE_SPMM_ALG_DEFAULT, managed<char>(bytes + 1)));
    CHECK(c.holds(apply(is_by_rows,
                        widen(alpha) * (apply(op, a) * apply(op_b, right)) + widen(beta) * start)));
    DOES(cusparseDestroySpMat(sparse));
  }
}

int main() {
  DOES(cusparseCreate(&handle));
  multiply<float, int>(CUDA_R_32F, CUDA_R_32F);
  multiply<double, int64_t>(CUDA_R_64F, CUDA_R_64F);
  multiply<cuComplex, int>(CUDA_C_32F, CUDA_C_32F);
  multiply<half, int, float>(CUDA_R_16F, CUDA_R_32F);
  return report();
}
