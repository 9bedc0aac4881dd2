#pragma once

#include <string_view>

namespace lanewise::cuda {

// The functions of cuda/library/functions, as bitcode.
std::string_view library_bitcode();

}  // namespace lanewise::cuda
