#pragma once

#include "passes/prepare_kernel.h"

namespace lanewise::passes {

// Marks a parameter that stands for a __constant__ variable.
inline constexpr const char* constant_memory_attribute = "lanewise-constant";

// Turns the program's variables that the kernel uses into trailing parameters, and lists them.
void pass_variables(PreparedKernel& prepared, ConstantMemory constant_memory);

// Clang makes a constant of a local such as `float* tiles[] = {a, b}`, but the addresses of shared
// and program variables are not known until the launch. Such a table moves to the stack.
void build_address_tables_locally(llvm::Module& module);

}  // namespace lanewise::passes
