#include "backend/address_map.h"

#include <algorithm>
#include <array>
#include <atomic>

namespace lanewise::backend {
namespace {

// Of any map. While it stays the same, a thread needs no lock to find an address again.
std::atomic<std::uint64_t> changes = 1;

struct Found {
  std::uint64_t changes;
  const AddressMap* map;
  std::uintptr_t address;
  core::Allocation* allocation;
};

constexpr int recent_bits = 5;
thread_local std::array<Found, 1 << recent_bits> recent;

}  // namespace

AddressMap::Entry::Entry(AddressMap& map, const void* address, std::size_t bytes,
                         core::Allocation* whole)
    : map_(map), whole_(bytes == 0 ? nullptr : whole) {
  range_.begin = reinterpret_cast<std::uintptr_t>(address);
  range_.end = range_.begin + bytes;
  const std::scoped_lock lock(map_.mutex_);
  place_ = index().emplace(range_.begin, this);
  map_.snapshot_ = nullptr;
  ++changes;
}

AddressMap::Entry::~Entry() {
  const std::scoped_lock lock(map_.mutex_);
  index().erase(place_);
  map_.snapshot_ = nullptr;
  ++changes;
}

void AddressMap::Entry::set_name(std::string name) {
  const std::scoped_lock lock(map_.mutex_);
  range_.name = std::move(name);
  map_.snapshot_ = nullptr;
}

// A variable lies within the padded allocation that was made for it, and is found first.
core::Allocation* AddressMap::find(const void* address) {
  const auto number = reinterpret_cast<std::uintptr_t>(address);
  Found& found = recent[number * 0x9e3779b97f4a7c15 >> (64 - recent_bits)];
  if (found.changes == changes && found.map == this && found.address == number) {
    return found.allocation;
  }
  const std::scoped_lock lock(mutex_);
  const auto after = allocations_.upper_bound(number);
  const Entry* entry = after == allocations_.begin() ? nullptr : std::prev(after)->second;
  found = {changes, this, number, entry && number <= entry->range_.end ? entry->whole_ : nullptr};
  return found.allocation;
}

AddressMap::Snapshot AddressMap::snapshot() {
  const std::scoped_lock lock(mutex_);
  if (snapshot_) return snapshot_;
  std::vector<Range> ranges;
  for (const Entry::Index* index : {&allocations_, &views_}) {
    for (const auto& [begin, entry] : *index) ranges.push_back(entry->range_);
  }
  std::ranges::sort(ranges, {}, &Range::begin);
  return snapshot_ = std::make_shared<std::vector<Range>>(std::move(ranges));
}

}  // namespace lanewise::backend
