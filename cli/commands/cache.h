#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <vector>

#include "commands/commands.h"

namespace lanewise::cli {

struct CacheListOptions {
  bool json = false;
};
Status cache_list(const CacheListOptions& options);

struct CachePruneOptions {
  std::optional<std::uint64_t> max_bytes;
  std::optional<double> unused_days;
  std::optional<double> older_than_days;
};
Status cache_prune(const CachePruneOptions& options);

struct CacheClearOptions {};
Status cache_clear(const CacheClearOptions& options);

struct CacheWarmOptions {
  std::vector<std::filesystem::path> files;  // jobs and profiles
  Target target;
};
Status cache_warm(const CacheWarmOptions& options);

}  // namespace lanewise::cli
