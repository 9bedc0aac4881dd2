#pragma once

#include <cstddef>

namespace lanewise::cpu {

// A kernel's printf. Each argument is at the next multiple of its size in `arguments`. As on the
// GPU, the result is the number of arguments, or -1 for a null format. Calls never interleave.
int device_printf(const char* format, const std::byte* arguments);

}  // namespace lanewise::cpu
