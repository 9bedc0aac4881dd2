#pragma once

// The general product of column-major matrices, on the library's own product of row-major ones.

#include "blas/call.h"
#include "cpu/matmul/product.h"

namespace lanewise::blas {

struct Matrices {
  Arrays arrays;
  Size ld;
  Op op = CUBLAS_OP_N;
};

// Alpha or beta, of any type.
class Factor {
 public:
  Factor(const Call& call, const void* address, cudaDataType type);

  DoubleComplex get() const;

 private:
  cudaDataType type_;
  const void* address_ = nullptr;  // if it is on the device
  DoubleComplex value_;
};

// A part of one of the results.
struct Block {
  int64_t batch, row, column, rows, columns;
};

// What becomes of a block: C = activation(alpha A B + beta C + bias).
struct Destination {
  void* corner;
  cudaDataType type;
  int64_t ld;
  DoubleComplex alpha, beta;
  const void* bias = nullptr;  // for its first row
  Activation activation = Activation::none;
};

class Product {
 public:
  Product(Size m, Size n, Size k, Size batches, const Matrices& a, const Matrices& b);

  // The type of alpha and beta. This refuses types that do not go together.
  static cudaDataType scale_type(cudaDataType a, cudaDataType b, cudaDataType c,
                                 cublasComputeType_t compute);

  void check_inputs(Call& call) const;
  double nanoseconds() const { return cpu::nanoseconds_for(transposed_); }
  void share_blocks(Team& team, const std::function<void(const Block&)>& use) const;
  void compute(const Block& block, const Destination& to) const;

 private:
  Matrices a_, b_;
  backend::Product transposed_;
};

}  // namespace lanewise::blas
