// What a hit by key costs in each tier of the kernel cache, with few entries and with many.

#include <fmt/format.h>

#include <cstdlib>
#include <random>

#include "lanewise/lanewise.h"
#include "timing.h"

namespace lanewise::benchmarks {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t entry_bytes = 4096;  // about a saxpy's

// Returns a trial: the mean time of some hits, in random order.
auto fill(const CacheOptions& options, int entries) {
  const KernelCache cache(options);
  std::vector<CacheKey> keys;
  for (int index = 0; index < entries; ++index) {
    keys.push_back(KernelCache::make_key({std::to_string(index)}));
    cache.add_or_update(keys.back(), {std::string(entry_bytes, 'x')});
  }
  return [cache, keys, random = std::minstd_rand()]() mutable {
    constexpr int hits = 200;
    return microseconds([&] {
             for (int hit = 0; hit < hits; ++hit) {
               if (!cache.try_get(keys[random() % keys.size()])) throw InternalError("a miss");
             }
           }) /
           hits;
  };
}

void run(const fs::path& folder) {
  const auto [memory_few, memory_many] = medians(201, fill({}, 10), fill({}, 10'000));
  const auto [disk_few, disk_many] =
      medians(51, fill({.folder = folder / "few", .max_memory_bytes = 0}, 10),
              fill({.folder = folder / "many", .max_memory_bytes = 0}, 10'000));
  fmt::print("{:<12}{:>12}{:>16}\n", "median us", "10 entries", "10,000 entries");
  fmt::print("{:<12}{:>12.3f}{:>16.3f}\n", "memory hit", memory_few, memory_many);
  fmt::print("{:<12}{:>12.3f}{:>16.3f}\n", "disk hit", disk_few, disk_many);
}

}  // namespace
}  // namespace lanewise::benchmarks

int main() try {
  std::string folder = std::filesystem::temp_directory_path() / "lanewise-bench-XXXXXX";
  if (!mkdtemp(folder.data())) throw lanewise::UsageError("cannot create " + folder);
  lanewise::benchmarks::run(folder);
  std::filesystem::remove_all(folder);
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
