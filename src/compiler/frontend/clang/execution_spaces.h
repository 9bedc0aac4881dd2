#pragma once

#include <clang/AST/Decl.h>

namespace lanewise::frontend {

// Whether the host may ask for a variable by name, so that it must exist even if no kernel uses it.
bool is_for_the_host(const clang::VarDecl& variable);

// nvcc lets the host evaluate a constexpr function of the device, and a kernel have objects whose
// constructor does nothing. This marks such a function for both, and leaves any other alone.
void allow_on_both_sides(clang::FunctionDecl& function);

}  // namespace lanewise::frontend
