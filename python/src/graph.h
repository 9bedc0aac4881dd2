#pragma once

#include "operands.h"

namespace lanewise::python {

// Python's Executable.
struct ExecutableWithArrays {
  Executable executable;
  Device device;
  Operands operands;
};

}  // namespace lanewise::python
