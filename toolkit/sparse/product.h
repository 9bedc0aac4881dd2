#pragma once

// C = alpha op(A) op(B) + beta C on the CPU, where A is sparse.

#define __LW_PLAIN_API
#include <cusparse.h>

#include "front/library.h"

namespace lanewise::sparse {

using std::int64_t;

// In CSR and CSC `outer` holds offsets and `inner` indices. In COO they hold rows and columns.
struct Sparse {
  cusparseFormat_t format;
  int64_t rows, columns, entries;
  const void *outer, *inner;
  void* values;
  cusparseIndexType_t outer_type, inner_type;
  cusparseIndexBase_t base;
  cudaDataType type;
  int64_t batches = 1, outer_stride = 0, stride = 0;
};

// A vector is a matrix of one column.
struct Dense {
  int64_t rows, columns, row_step, column_step;
  void* values;
  cudaDataType type;
  int64_t batches = 1, stride = 0;
};

struct Product {
  // This refuses sizes and types that do not go together.
  Product(cusparseOperation_t op_a, cusparseOperation_t op_b, const Sparse& a, const Dense& b,
          const Dense& c, cudaDataType compute);

  void submit(const front::Submission& call, const void* alpha, const void* beta,
              bool has_device_scalars) const;

  Sparse a;
  Dense b, c;  // b is already transposed
  bool transposes_a, conjugates_a, conjugates_b;
};

}  // namespace lanewise::sparse
