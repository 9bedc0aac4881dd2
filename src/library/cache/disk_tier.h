#pragma once

#include <filesystem>
#include <functional>
#include <optional>
#include <string_view>
#include <vector>

#include "cache/file.h"
#include "lanewise/cache.h"

namespace lanewise::cache {

// One file for each entry, shared by any number of threads and processes. There is no index, and
// nothing stays open, so the folder may be copied or deleted at any time. No method throws because
// of the disk: it reports the problem and acts as if the folder were empty.
class DiskTier {
 public:
  enum class Problem { unusable_folder, damaged_entry };
  using ReportProblem = std::function<void(Problem, std::string_view)>;

  // With an empty `folder` it holds nothing.
  DiskTier(std::filesystem::path folder, std::uint64_t max_bytes, ReportProblem report);

  std::optional<CacheEntry> read(const CacheKey& key) const;
  // Keeps the usage of an entry that it replaces, and adds `more`. Returns whether the folder may
  // now be over its limit.
  bool write(const CacheKey& key, const CacheEntry& entry, CacheUsage more) const;
  // Returns how many entries it evicted.
  std::size_t make_room() const;
  bool remove(const CacheKey& key) const;
  // Does nothing if the entry is missing or read-only.
  void add_usage(const CacheKey& key, const CacheUsage& more) const;

  // The right to make an entry, for as long as the result lives. Empty if someone else has it.
  struct Claim {
    std::optional<File> lock;
  };
  std::optional<Claim> try_claim(const CacheKey& key) const;

  std::optional<CacheRecord> describe(const CacheKey& key) const;
  std::vector<CacheRecord> list() const;
  // Also removes damaged entries, and what killed writers left. Returns the keys that are gone.
  std::vector<CacheKey> clean_up(const CacheCleanup& rules) const;

 private:
  struct Contents {
    std::vector<CacheRecord> records;
    std::vector<CacheKey> damaged;
    std::vector<std::string> abandoned_drafts;
    std::uint64_t bytes = 0;  // of the records
  };
  struct Sweep {
    std::vector<CacheKey> removed;
    std::uint64_t kept_bytes = 0;
  };

  template <class Action>
  auto with_entries(bool create, Action action) const;
  std::optional<File> open_entries(bool create) const;
  std::optional<CacheRecord> describe(const File& entries, const CacheKey& key) const;
  Contents scan(const File& entries) const;
  static Sweep sweep(const File& entries, Contents contents, const CacheCleanup& rules);

  const std::filesystem::path folder_;
  const std::uint64_t max_bytes_;
  const ReportProblem report_;
};

}  // namespace lanewise::cache
