#pragma once

#include "transform/prepare_kernel.h"

namespace lanewise::transform {

// Marks a parameter that stands for a __constant__ variable.
inline constexpr const char* constant_memory_attribute = "lanewise-constant";

// Turns the program's variables that the kernel uses into trailing parameters, and lists them.
void pass_variables(PreparedKernel& prepared, ConstantMemory constant_memory);

}  // namespace lanewise::transform
