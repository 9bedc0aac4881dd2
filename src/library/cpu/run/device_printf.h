#pragma once

#include <cstddef>

namespace lanewise::cpu {

// A kernel's printf. Each argument is at the next multiple of its size in `arguments`. As on the
// GPU, the result is the number of arguments, or -1 for a null format. Calls never interleave.
int device_printf(const char* format, const std::byte* arguments);

// A GPU's output appears only when the host waits for it. From now on the CPU's does too, or when
// there is a megabyte of it.
void hold_printed_text();
void release_printed_text();

}  // namespace lanewise::cpu
