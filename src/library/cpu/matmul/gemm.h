#pragma once

// The libraries' products, on the calling thread: oneDNN's for float, and OpenBLAS's for double,
// wherever one side is a vector, and where it is faster.

#include <cstdint>

namespace lanewise::cpu {

// A row-major matrix, or the transpose of one.
template <class T>
struct MatrixView {
  const T* data;
  std::int64_t leading_dimension;
  bool transposed;

  MatrixView flipped() const { return {data, leading_dimension, !transposed}; }
  std::int64_t row_step() const { return transposed ? 1 : leading_dimension; }
  std::int64_t column_step() const { return transposed ? leading_dimension : 1; }
};

struct ProductShape {
  std::int64_t m, n, k;
};

// Throws a DeviceError if oneDNN is not there.
void load_onednn();

// For float.
bool openblas_is_faster(ProductShape shape);

// C = alpha A B + beta C, for float and double.
template <class T>
void gemm(ProductShape shape, T alpha, MatrixView<T> a, MatrixView<T> b, T beta, T* c,
          std::int64_t ldc);

}  // namespace lanewise::cpu
