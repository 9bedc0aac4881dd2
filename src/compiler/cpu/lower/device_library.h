#pragma once

#include <string_view>

namespace lanewise::cpu {

// The math library as LLVM bitcode for the NVPTX triple, built from the sources in functions/.
//
// It defines the `__nv_*` functions that the device headers declare, and `nvvm_a_b` for an
// arithmetic intrinsic `llvm.nvvm.a.b`. The bodies are optimised and scalar. They call only each
// other, LLVM's generic intrinsics, SLEEF's `Sleef_finz_*purecfma` and the C math library.
std::string_view library_bitcode();

}  // namespace lanewise::cpu
