#pragma once

#include <fmt/format.h>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include "lanewise/error.h"

namespace lanewise {

// A regular file's bytes, or a UsageError that names it and the cause.
std::string read_file(const std::filesystem::path& path);

// For each source, header and job file.
inline constexpr std::uint64_t max_source_bytes = 64 << 20;

inline void check_source_size(std::string_view name, std::uint64_t bytes) {
  if (bytes <= max_source_bytes) return;
  throw UsageError(
      fmt::format("'{}' is too large: the limit is {} MiB", name, max_source_bytes >> 20));
}

}  // namespace lanewise
