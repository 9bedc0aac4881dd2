#pragma once

#include <string>

namespace lanewise::cpu {

// The address of a function that compiled kernels call: one of the runtime's, or one from SLEEF or
// the C libraries. Throws an InternalError if there is none.
void* find_import(const std::string& name, bool is_checked);

}  // namespace lanewise::cpu
