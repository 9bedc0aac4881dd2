#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <initializer_list>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "lanewise/cache_key.h"
#include "lanewise/export.h"
#include "lanewise/handle.h"
#include "lanewise/options.h"
#include "lanewise/profile.h"

namespace lanewise {

class Device;

enum class CacheFormat {
  data,        ///< anything else, such as a fusion plan or a user's bytes
  ir,          ///< a parsed program, from which its kernels are compiled
  cpu_object,  ///< a kernel for the CPU
  ptx,         ///< a kernel for a GPU, which the driver finishes on first use
  cubin,       ///< a kernel for a GPU, or a whole program from NVRTC
};

/// The enumerator's name, and "O0" to "O3" or "Os".
LANEWISE_API std::string_view to_string(CacheFormat format);
LANEWISE_API std::string_view to_string(OptimizationLevel level);

/// What a cubin needs. For several kernels, each figure is the largest.
struct GpuResources {
  std::uint32_t registers = 0;     ///< of each thread
  std::uint64_t shared_bytes = 0;  ///< static, of each block
  std::uint64_t local_bytes = 0;   ///< each thread's stack: arrays and spilled registers
  std::optional<std::uint64_t>
      spill_bytes;  ///< stored by spills; absent if the assembler is silent
};

/// What an entry holds, and how it was made.
struct CacheMetadata {
  std::vector<std::string> kernels;
  std::string target;  ///< such as "sm_90" or "x86-64-v3 +fast-gather"
  CacheFormat format = CacheFormat::data;
  std::optional<OptimizationLevel> optimization;
  std::optional<GpuResources> gpu;
  double compile_ms = 0;
  std::chrono::system_clock::time_point compiled_at = std::chrono::system_clock::now();
  std::map<std::string, std::string> values;  ///< the user's own
};

struct CacheEntry {
  std::string bytes;
  CacheMetadata metadata;
};

struct CacheUsage {
  std::chrono::system_clock::time_point last_used;
  std::uint64_t use_count = 0;  ///< by all processes
  bool is_pinned = false;
};

/// One line of a cache's listing.
struct CacheRecord {
  CacheKey key;
  CacheMetadata metadata;
  CacheUsage usage;
  std::filesystem::path path;  ///< empty if the entry is only in memory
  std::uint64_t size_bytes = 0;
};

/// What one tier has done for this cache object.
struct CacheTierStatistics {
  std::uint64_t hits = 0;
  std::uint64_t misses = 0;
  std::uint64_t evictions = 0;
  double saved_ms = 0;  ///< the compile times of the hits, less the time to read them
};

struct CacheStatistics {
  CacheTierStatistics memory;
  CacheTierStatistics disk;
  std::uint64_t memory_bytes = 0;        ///< held now
  std::uint64_t memory_limit_bytes = 0;  ///< grown by whatever is pinned
};

/// Which entries to remove. Each rule that is set applies.
struct CacheCleanup {
  std::optional<std::chrono::milliseconds> unused_for;
  std::optional<std::chrono::milliseconds> older_than;
  /// The least recently used go first, and pinned entries last.
  std::optional<std::uint64_t> max_bytes;
};

enum class LogLevel { info, warning };

struct LANEWISE_API CacheOptions {
  std::filesystem::path folder;  ///< empty for no disk tier
  std::uint64_t max_disk_bytes = 1 << 30;
  std::uint64_t max_memory_bytes = 64 << 20;
  /// The longest wait for another thread or process that is compiling the same thing.
  std::chrono::milliseconds lock_timeout = std::chrono::seconds(20);
  /// Called from any thread. Without it, warnings go to standard error.
  std::function<void(LogLevel, std::string_view)> log;

  /// The default cache's options: see docs/reference/settings.md.
  static CacheOptions from_environment();
};

/// Compiled code in memory and on disk. A handle: cheap to copy, and safe to share among threads.
/// No method throws because of the disk; the first such failure is a warning.
class LANEWISE_API KernelCache {
 public:
  explicit KernelCache(CacheOptions options = {});
  /// The one that each device starts with.
  static KernelCache default_cache();

  const CacheOptions& options() const;

  /// A key for an entry of your own, which also covers the build of the compiler. The key of a
  /// kernel's code is CodeInfo::cache_key.
  static CacheKey make_key(std::initializer_list<std::string_view> parts);

  /// Null for a miss. The entry stays valid for as long as it is held.
  std::shared_ptr<const CacheEntry> try_get(const CacheKey& key) const;
  void add_or_update(const CacheKey& key, CacheEntry entry) const;
  /// These two return whether there was such an entry.
  bool set_value(const CacheKey& key, const std::string& name, std::string value) const;
  bool remove(const CacheKey& key) const;

  /// These do not count as uses. The list starts with the most recently used.
  std::optional<CacheRecord> describe(const CacheKey& key) const;
  std::vector<CacheRecord> list() const;
  std::size_t count() const;
  CacheStatistics statistics() const;

  /// These return how many entries they removed. Code that is loaded keeps working.
  std::size_t clean_up(const CacheCleanup& rules) const;
  std::size_t clear() const;

  /// Notes each program and kernel that is compiled or loaded through this cache in between.
  void start_recording() const;
  Profile stop_recording() const;

  /// Compiles or loads a profile's kernels for `device`, in parallel, and pins them. If some do not
  /// compile, it finishes the others and then throws the first error.
  using Progress = std::function<void(std::size_t done, std::size_t total, std::string_view name)>;
  void warm(const Profile& profile, const Device& device, const Progress& progress = {}) const;

  bool operator==(const KernelCache&) const = default;

 private:
  friend core::Access;
  explicit KernelCache(std::shared_ptr<cache::Store> state) : state_(std::move(state)) {}

  std::shared_ptr<cache::Store> state_;
};

}  // namespace lanewise
