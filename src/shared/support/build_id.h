#pragma once

#include <filesystem>
#include <string>

namespace lanewise {

// What the linker wrote to tell this build of a program or library from others; empty if the file
// cannot be read. Stripping or copying the file keeps it.
std::string build_id(const std::filesystem::path& file);

}  // namespace lanewise
