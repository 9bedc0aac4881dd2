#include "cache/memory_tier.h"

#include <algorithm>

#include "cache/entry_file.h"

namespace lanewise::cache {
namespace {

std::uint64_t footprint(const CacheEntry& entry) {
  constexpr std::uint64_t bookkeeping = 256;
  std::uint64_t bytes = bookkeeping + sizeof entry + entry.bytes.size();
  for (const std::string& name : entry.metadata.kernels) bytes += name.size();
  for (const auto& [name, value] : entry.metadata.values) bytes += name.size() + value.size();
  return bytes;
}

}  // namespace

std::uint64_t MemoryTier::limit() const {
  return max_bytes_ + std::min(pinned_bytes_, UINT64_MAX - max_bytes_);
}

SharedEntry MemoryTier::use(const CacheKey& key) {
  const auto found = by_key_.find(key);
  if (found == by_key_.end()) return nullptr;
  Slot& slot = *found->second;
  slot.usage.last_used = std::chrono::system_clock::now();
  ++slot.usage.use_count;
  ++slot.unsaved_uses;
  Slots& slots = list_for(slot.usage);
  slots.splice(slots.begin(), slots, found->second);
  return slot.entry;
}

SharedEntry MemoryTier::peek(const CacheKey& key) const {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? nullptr : found->second->entry;
}

MemoryTier::Uses MemoryTier::put(const CacheKey& key, SharedEntry entry, const CacheUsage& more) {
  const std::uint64_t bytes = footprint(*entry);
  Slot slot{key, std::move(entry), bytes, more};
  if (const auto old = by_key_.find(key); old != by_key_.end()) {
    merge(slot.usage, old->second->usage);
    slot.unsaved_uses = old->second->unsaved_uses;
    remove(key);
  }
  // One entry that can never fit must not push out all the others.
  if (bytes > max_bytes_ && !slot.usage.is_pinned) return {};
  bytes_ += bytes;
  if (slot.usage.is_pinned) pinned_bytes_ += bytes;
  Slots& slots = list_for(slot.usage);
  by_key_[key] = slots.insert(slots.begin(), std::move(slot));

  Uses evicted;
  while (bytes_ > limit()) {
    evicted.emplace_back(evictable_.back().key, evictable_.back().take_unsaved());
    remove(evicted.back().first);
  }
  return evicted;
}

bool MemoryTier::remove(const CacheKey& key) {
  const auto found = by_key_.extract(key);
  if (!found) return false;
  const Slot& slot = *found.mapped();
  bytes_ -= slot.bytes;
  if (slot.usage.is_pinned) pinned_bytes_ -= slot.bytes;
  list_for(slot.usage).erase(found.mapped());
  return true;
}

MemoryTier::Uses MemoryTier::take_unsaved_uses() {
  Uses uses;
  for (const auto& [key, slot] : by_key_) {
    if (slot->unsaved_uses != 0) uses.emplace_back(key, slot->take_unsaved());
  }
  return uses;
}

std::optional<CacheRecord> MemoryTier::describe(const CacheKey& key) const {
  const auto found = by_key_.find(key);
  return found == by_key_.end() ? std::nullopt : std::optional(found->second->record());
}

std::vector<CacheRecord> MemoryTier::list() const {
  std::vector<CacheRecord> records;
  records.reserve(by_key_.size());
  for (const auto& [key, slot] : by_key_) records.push_back(slot->record());
  return records;
}

}  // namespace lanewise::cache
