#pragma once

#include <list>
#include <unordered_map>
#include <utility>
#include <vector>

#include "backend/found.h"
#include "lanewise/cache.h"

namespace lanewise::cache {

// Entries up to a number of bytes, less the least recently used. Its owner does the locking.
class MemoryTier {
 public:
  // Uses that the disk tier has not been told of.
  using Uses = std::vector<std::pair<CacheKey, CacheUsage>>;

  explicit MemoryTier(std::uint64_t max_bytes) : max_bytes_(max_bytes) {}

  std::uint64_t bytes() const { return bytes_; }
  // Pinned entries come on top of the limit that was asked for.
  std::uint64_t limit() const;

  // Null for a miss. A hit counts as a use.
  SharedEntry use(const CacheKey& key);
  SharedEntry peek(const CacheKey& key) const;
  // Keeps the usage of an entry that it replaces, and adds `more`. Returns what it evicted.
  Uses put(const CacheKey& key, SharedEntry entry, const CacheUsage& more);
  bool remove(const CacheKey& key);

  Uses take_unsaved_uses();
  std::optional<CacheRecord> describe(const CacheKey& key) const;
  std::vector<CacheRecord> list() const;

 private:
  struct Slot {
    CacheKey key;
    SharedEntry entry;
    std::uint64_t bytes;
    CacheUsage usage;
    std::uint64_t unsaved_uses = 0;

    CacheRecord record() const { return {key, entry->metadata, usage, {}, bytes}; }
    CacheUsage take_unsaved() { return {usage.last_used, std::exchange(unsaved_uses, 0)}; }
  };
  using Slots = std::list<Slot>;  // the most recently used first

  struct Hash {
    std::size_t operator()(const CacheKey& key) const { return key.high ^ key.low; }
  };

  Slots& list_for(const CacheUsage& usage) { return usage.is_pinned ? pinned_ : evictable_; }

  const std::uint64_t max_bytes_;
  std::uint64_t bytes_ = 0;
  std::uint64_t pinned_bytes_ = 0;
  Slots pinned_, evictable_;
  std::unordered_map<CacheKey, Slots::iterator, Hash> by_key_;
};

}  // namespace lanewise::cache
