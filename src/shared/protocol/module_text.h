#pragma once

// What our NVRTC and `nvcc -ptx`, `-cubin` or `-fatbin` hand out, and the driver API loads.
// Programs keep it in files and in strings, so it is text, and stored data:
// docs/reference/driver.md gives its layout.

#include <string>
#include <vector>

namespace lanewise::protocol {

// Each unit is an encoded EmbeddedCode.
std::string write_module_text(const std::vector<std::string>& units);

// The text need not end with a zero. Throws a UsageError that says what else it is.
std::vector<std::string> read_module_text(const char* text);

}  // namespace lanewise::protocol
