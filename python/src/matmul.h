#pragma once

#include "operands.h"

namespace lanewise::python {

// Each is a Buffer or an array, and `bias` may be None.
MatmulBuffers gather_matrices(Operands& operands, nb::handle a, nb::handle b, nb::handle c,
                              nb::handle bias);

}  // namespace lanewise::python
