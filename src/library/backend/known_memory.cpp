#include "backend/known_memory.h"

#include <algorithm>

namespace lanewise::backend {

KnownMemory::Entry::Entry(KnownMemory* list, const void* address, std::size_t bytes) : list_(list) {
  if (!list_) return;
  range_.begin = reinterpret_cast<std::uintptr_t>(address);
  range_.end = range_.begin + bytes;
  const std::scoped_lock lock(list_->mutex_);
  index_ = list_->entries_.size();
  list_->entries_.push_back(this);
  list_->snapshot_ = nullptr;
}

KnownMemory::Entry::~Entry() {
  if (!list_) return;
  const std::scoped_lock lock(list_->mutex_);
  Entry* last = list_->entries_.back();
  list_->entries_[last->index_ = index_] = last;
  list_->entries_.pop_back();
  list_->snapshot_ = nullptr;
}

void KnownMemory::Entry::set_name(std::string name) {
  if (!list_) return;
  const std::scoped_lock lock(list_->mutex_);
  range_.name = std::move(name);
  list_->snapshot_ = nullptr;
}

KnownMemory::Snapshot KnownMemory::snapshot() {
  const std::scoped_lock lock(mutex_);
  if (snapshot_) return snapshot_;
  std::vector<Range> ranges(entries_.size());
  std::ranges::transform(entries_, ranges.begin(), &Entry::range_);
  std::ranges::sort(ranges, {}, &Range::begin);
  return snapshot_ = std::make_shared<std::vector<Range>>(std::move(ranges));
}

}  // namespace lanewise::backend
