#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "cache/disk_tier.h"
#include "cache/keys.h"
#include "cache/memory_tier.h"
#include "cache/profile_recorder.h"
#include "support/fork_safe_mutex.h"

namespace lanewise::cache {

// Both tiers of a KernelCache. Every method may be called from any thread.
class Store {
 public:
  using Make = std::function<CacheEntry()>;
  // Nothing if an entry still holds. Otherwise, what the things that it depends on are like now.
  using Objection = std::function<std::optional<std::string>(const CacheEntry&)>;

  // While one lives, what this thread obtains from the store is pinned.
  class Pinning {
   public:
    explicit Pinning(const Store& store) : outer_(std::exchange(pinning_store, &store)) {}
    ~Pinning() { pinning_store = outer_; }

   private:
    const Store* outer_;
  };

  static std::shared_ptr<Store> create(CacheOptions options);
  ~Store();
  static const std::shared_ptr<Store>& default_store();

  const CacheOptions& options() const { return options_; }
  ProfileRecorder& recorder() { return recorder_; }

  // Finds an entry, or else makes and stores it while others who want it wait.
  //
  // What an entry depends on may be known only once it is made, as headers are. An objection leads
  // to another key, made of this one and the objection, so that versions do not evict each other.
  // `objection` is always called last with the entry that is returned.
  Found obtain(CacheKey key, const Make& make, const Objection& objection = {});

  // Null for a miss.
  SharedEntry find(const CacheKey& key);
  // For an entry that is usually absent, and whose absence costs no compile.
  SharedEntry find_uncounted(const CacheKey& key) { return look_up(key).entry; }
  void put(const CacheKey& key, CacheEntry entry);
  bool set_value(const CacheKey& key, const std::string& name, std::string value);
  bool remove(const CacheKey& key);

  std::optional<CacheRecord> describe(const CacheKey& key);
  std::vector<CacheRecord> list();
  CacheStatistics statistics();
  std::size_t clean_up(const CacheCleanup& rules);

  void log(LogLevel level, std::string_view message) const;

 private:
  class Claim;
  enum class Tier { memory, disk, none };
  struct Lookup {
    SharedEntry entry;
    Tier tier = Tier::none;
    double read_ms = 0;
  };

  explicit Store(CacheOptions options);

  Lookup look_up(const CacheKey& key);
  Lookup read_from_disk(const CacheKey& key);
  void count(const Lookup& lookup);
  void keep(const CacheKey& key, const SharedEntry& entry, const CacheUsage& usage);
  void keep_in_memory(const CacheKey& key, const SharedEntry& entry, const CacheUsage& usage);
  void pin(const CacheKey& key, const SharedEntry& entry);
  // Tells the disk of the hits in memory.
  void save_uses();
  void forget_parents_work();

  inline static thread_local const Store* pinning_store = nullptr;

  const CacheOptions options_;
  const DiskTier disk_;
  ProfileRecorder recorder_;
  std::array<std::atomic<bool>, 2> has_warned_{};  // of each DiskTier::Problem

  MemoryTier memory_;
  CacheStatistics statistics_;
  std::set<CacheKey> claimed_;
  ForkSafeMutex mutex_{[this] { forget_parents_work(); }};  // guards the three above
};

}  // namespace lanewise::cache
