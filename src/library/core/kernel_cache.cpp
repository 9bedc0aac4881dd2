#include <array>

#include "cache/store.h"
#include "core/access.h"
#include "lanewise/cache.h"
#include "support/digest.h"

namespace lanewise {

std::string_view to_string(CacheFormat format) {
  constexpr std::array names{"data", "ir", "cpu_object", "ptx", "cubin"};
  return names.at(static_cast<std::size_t>(format));
}

std::string_view to_string(OptimizationLevel level) {
  constexpr std::array names{"O0", "O1", "O2", "O3", "Os"};
  return names.at(static_cast<std::size_t>(level));
}

KernelCache::KernelCache(CacheOptions options) : state_(cache::Store::create(std::move(options))) {}

KernelCache KernelCache::default_cache() { return KernelCache(cache::Store::default_store()); }

const CacheOptions& KernelCache::options() const { return state_->options(); }

CacheKey KernelCache::make_key(std::initializer_list<std::string_view> parts) {
  return cache::make_key({"user", bytes_of(digest_parts(parts))});
}

std::shared_ptr<const CacheEntry> KernelCache::try_get(const CacheKey& key) const {
  return state_->find(key);
}

void KernelCache::add_or_update(const CacheKey& key, CacheEntry entry) const {
  state_->put(key, std::move(entry));
}

bool KernelCache::set_value(const CacheKey& key, const std::string& name, std::string value) const {
  return state_->set_value(key, name, std::move(value));
}

bool KernelCache::remove(const CacheKey& key) const { return state_->remove(key); }

std::optional<CacheRecord> KernelCache::describe(const CacheKey& key) const {
  return state_->describe(key);
}

std::vector<CacheRecord> KernelCache::list() const { return state_->list(); }

std::size_t KernelCache::count() const { return state_->list().size(); }

CacheStatistics KernelCache::statistics() const { return state_->statistics(); }

std::size_t KernelCache::clean_up(const CacheCleanup& rules) const {
  return state_->clean_up(rules);
}

std::size_t KernelCache::clear() const { return state_->clean_up({.max_bytes = 0}); }

void KernelCache::start_recording() const { state_->recorder().start(); }

Profile KernelCache::stop_recording() const {
  return core::Access::wrap<Profile>(
      std::make_shared<const cache::Workload>(state_->recorder().stop()));
}

}  // namespace lanewise
