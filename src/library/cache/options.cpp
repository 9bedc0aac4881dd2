// The default cache's settings.

#include <fmt/format.h>

#include "lanewise/cache.h"
#include "lanewise/error.h"
#include "support/settings.h"
#include "support/warn.h"

namespace lanewise {
namespace {

namespace fs = std::filesystem;

// XDG says to ignore a relative path.
fs::path default_folder() {
  if (const fs::path own = setting("LANEWISE_CACHE_DIR"); !own.empty()) return own;
  if (const fs::path xdg = setting("XDG_CACHE_HOME"); xdg.is_absolute()) return xdg / "lanewise";
  const fs::path home = setting("HOME");
  return home.is_absolute() ? home / ".cache" / "lanewise" : "";
}

}  // namespace

CacheOptions CacheOptions::from_environment() {
  CacheOptions options;
  options.max_disk_bytes = number_setting("LANEWISE_CACHE_MAX_BYTES", options.max_disk_bytes);
  options.max_memory_bytes =
      number_setting("LANEWISE_CACHE_MAX_MEMORY_BYTES", options.max_memory_bytes);
  options.lock_timeout = std::chrono::milliseconds(
      number_setting("LANEWISE_CACHE_WAIT_MS", options.lock_timeout.count()));
  const std::string_view tiers = setting("LANEWISE_CACHE");
  if (tiers.empty() || tiers == "disk") {
    options.folder = default_folder();
    if (options.folder.empty()) {
      warn("the kernel cache has no folder (set HOME or LANEWISE_CACHE_DIR); going on in memory");
    }
  } else if (tiers == "off") {
    options.max_memory_bytes = 0;
  } else if (tiers != "memory") {
    throw UsageError(fmt::format("LANEWISE_CACHE is '{}'; use disk, memory or off", tiers));
  }
  return options;
}

}  // namespace lanewise
