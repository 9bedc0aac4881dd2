#pragma once

#include <filesystem>
#include <string>

namespace lanewise {

// A regular file's bytes, or a UsageError that names it and the cause.
std::string read_file(const std::filesystem::path& path);

}  // namespace lanewise
