#include "cuda/run/persisting_cache.h"

#include <algorithm>
#include <map>

namespace lanewise::cuda {

std::shared_ptr<PersistingCache> PersistingCache::of(Context& context) {
  if (context.attribute(DeviceAttribute::max_persisting_bytes) == 0) return nullptr;
  static auto& mutex = *new std::mutex;
  static auto& all = *new std::map<const Context*, std::weak_ptr<PersistingCache>>;
  const std::scoped_lock lock(mutex);
  std::shared_ptr<PersistingCache> cache = all[&context].lock();
  if (!cache) all[&context] = cache = std::make_shared<PersistingCache>(context);
  return cache;
}

PersistingCache::PersistingCache(Context& context)
    : context_(context),
      most_set_aside_(context.attribute(DeviceAttribute::max_persisting_bytes)),
      longest_window_(context.attribute(DeviceAttribute::max_window_bytes)) {
  const Context::Scope scope(context_);
  context_.check(context_.api.limit_get(&set_aside_before_, Limit::persisting_bytes),
                 "inspect the L2 cache");
  set_aside_ = set_aside_before_;
}

PersistingCache::~PersistingCache() {
  const Context::Scope scope(context_);
  context_.api.reset_persisting();
  context_.api.limit_set(Limit::persisting_bytes, set_aside_before_);
}

AccessWindow PersistingCache::open(const void* start, std::optional<int> asked_bytes) {
  const Driver& api = context_.api;
  const std::byte* base = nullptr;
  std::size_t size = 0;
  if (!start || api.address_range(&base, &size, start) != Result::success) return {};
  const std::size_t rest = base + size - static_cast<const std::byte*>(start);
  const std::size_t bytes =
      std::min({rest, longest_window_, asked_bytes ? *asked_bytes : most_set_aside_});
  const std::size_t wanted = std::min(bytes, most_set_aside_);

  const std::scoped_lock lock(mutex_);
  // Under MPS the server fixes the amount, and the window makes do with that.
  if (wanted > set_aside_ && api.limit_set(Limit::persisting_bytes, wanted) == Result::success) {
    set_aside_ = wanted;
  }
  // If all lines of a window that does not fit were to persist, they would evict each other.
  return {start, bytes, std::min(1.0F, static_cast<float>(set_aside_) / static_cast<float>(bytes))};
}

}  // namespace lanewise::cuda
