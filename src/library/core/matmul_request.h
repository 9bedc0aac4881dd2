#pragma once

#include <vector>

#include "backend/product.h"
#include "core/allocation.h"

namespace lanewise::matmul {

// The order in which a product's buffers are listed.
enum Operand { a, b, c, bias };
inline constexpr std::size_t most_operands = 4;

// A matrix product that has been checked. A column-major one is restated as the row-major product
// of the transposes, in which A and B change places.
struct Request {
  backend::Product product;  // but for its alignments
  double alpha = 1;
  double beta = 0;
  bool is_restated = false;

  // Whether any byte from C's first to its last is needed, or is left as it was.
  bool reads_result() const;
  // As the user knows it.
  const char* name_of(std::size_t operand) const;
};

// With each buffer cut to the bytes that the product spans.
struct BoundRequest {
  Request request;
  std::vector<AnyBuffer> buffers;
};

// These throw a UsageError that names the field or the buffer at fault.
BoundRequest check(const core::DeviceState& device, const Matmul& matmul,
                   const MatmulBuffers& buffers);
void check_placement(const Request& request, std::span<const AnyBuffer> buffers);

}  // namespace lanewise::matmul
