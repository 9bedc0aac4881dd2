#pragma once

#include "operands.h"

namespace lanewise::python {

// Completes a product from the shapes and strides of its arrays, and throws a UsageError where they
// contradict it. An array of one dimension is just memory.
std::pair<Matmul, MatmulBuffers> fit_to_arrays(Matmul product, Operands& operands, nb::handle a,
                                               nb::handle b, nb::handle c, nb::handle bias);

}  // namespace lanewise::python
