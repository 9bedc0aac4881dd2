#include "cache/store.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cstdlib>

#include "cache/cleanup.h"
#include "observe/host_range.h"
#include "support/digest.h"
#include "support/long_mutex.h"
#include "support/warn.h"

namespace lanewise::cache {
namespace {

using std::chrono::steady_clock;

double milliseconds_since(steady_clock::time_point start) {
  return std::chrono::duration<double, std::milli>(steady_clock::now() - start).count();
}

CacheUsage used_now(std::uint64_t count) { return {std::chrono::system_clock::now(), count}; }

// The program may change its directory later.
CacheOptions with_absolute_folder(CacheOptions options) {
  std::error_code no_current_directory;  // then there is no disk tier
  options.folder = std::filesystem::absolute(options.folder, no_current_directory);
  return options;
}

void name_range(observe::HostRange& range, std::string_view what, const CacheKey& key,
                const CacheEntry& entry) {
  if (!range) return;
  const CacheMetadata& made = entry.metadata;
  range.describe(
      fmt::format("{}{}{}", what, made.kernels.empty() ? "" : ": ", fmt::join(made.kernels, ", ")),
      fmt::format("{} {}", to_string(made.format), key.to_string()));
}

SharedEntry make_timed(const Store::Make& make) {
  const auto start = steady_clock::now();
  CacheEntry entry = make();
  entry.metadata.compile_ms += milliseconds_since(start);
  entry.metadata.compiled_at = std::chrono::system_clock::now();
  return std::make_shared<CacheEntry>(std::move(entry));
}

}  // namespace

// The right to make an entry. It only saves work, so after the timeout we go on without it.
class Store::Claim {
 public:
  Claim(Store& store, const CacheKey& key) : store_(store), key_(key) {
    const bool is_ours = retry_for(store.options_.lock_timeout, [&] {
      if (!among_threads_) {
        std::scoped_lock lock(store.mutex_);
        among_threads_ = store.claimed_.insert(key).second;
      }
      if (!among_threads_) return false;
      if (auto claim = store.disk_.try_claim(key)) among_processes_.emplace(std::move(*claim));
      return among_processes_.has_value();
    });
    if (!is_ours) store.log(LogLevel::info, "stopped waiting for " + key.to_string());
  }

  ~Claim() {
    std::scoped_lock lock(store_.mutex_);
    if (among_threads_) store_.claimed_.erase(key_);
  }

 private:
  Store& store_;
  const CacheKey key_;
  bool among_threads_ = false;
  std::optional<DiskTier::Claim> among_processes_;
};

Store::Store(CacheOptions options)
    : options_(with_absolute_folder(std::move(options))),
      disk_(options_.folder, options_.max_disk_bytes,
            [this](DiskTier::Problem problem, std::string_view message) {
              if (has_warned_.at(static_cast<std::size_t>(problem)).exchange(true)) return;
              log(LogLevel::warning, message);
            }),
      memory_(options_.max_memory_bytes) {}

Store::~Store() { save_uses(); }

std::shared_ptr<Store> Store::create(CacheOptions options) {
  // A device's store is never destroyed, so its uses are saved at exit.
  static auto& mutex = *new ForkSafeMutex;
  static auto& all = *new std::vector<std::weak_ptr<Store>>;
  [[maybe_unused]] static const int registered = std::atexit([] {
    std::unique_lock lock(mutex);
    const auto stores = all;
    lock.unlock();
    for (const auto& each : stores) {
      if (const auto store = each.lock()) store->save_uses();
    }
  });
  std::shared_ptr<Store> store(new Store(std::move(options)));
  std::scoped_lock lock(mutex);
  std::erase_if(all, [](const auto& each) { return each.expired(); });
  all.push_back(store);
  return store;
}

// Never destroyed, because other static destructors may still compile.
const std::shared_ptr<Store>& Store::default_store() {
  static Lazy<std::shared_ptr<Store>> store;
  return store.get([] { return new auto(create(CacheOptions::from_environment())); });
}

void Store::log(LogLevel level, std::string_view message) const {
  if (options_.log) {
    options_.log(level, message);
  } else if (level == LogLevel::warning) {
    warn(message);
  }
}

Found Store::obtain(CacheKey key, const Make& make, const Objection& objection) {
  const LongMutex::Waiting waiting;
  std::optional<Claim> claim;
  std::optional<observe::HostRange> range(std::in_place, "cache");
  Lookup lookup = look_up(key);
  for (;; lookup = look_up(key)) {
    if (!lookup.entry) {
      if (claim) break;
      claim.emplace(*this, key);  // and look again, for whoever had it may have finished
      continue;
    }
    claim.reset();
    if (pinning_store == this) pin(key, lookup.entry);
    const auto reason = objection ? objection(*lookup.entry) : std::nullopt;
    if (!reason) break;
    key = digest_parts({bytes_of(key), *reason});
  }
  count(lookup);
  if (lookup.entry) {
    name_range(*range, lookup.tier == Tier::memory ? "cache hit in memory" : "cache hit on disk",
               key, *lookup.entry);
    return {key, lookup.entry};
  }
  if (*range) range->describe("cache miss", key.to_string());

  range.emplace("compile");
  const SharedEntry made = make_timed(make);
  name_range(*range, "compile", key, *made);
  range.reset();
  log(LogLevel::info,
      fmt::format("compiled {} [{}] in {:.1f} ms", key.to_string(),
                  fmt::join(made->metadata.kernels, ", "), made->metadata.compile_ms));
  // What does not hold even now, as when a header changed during the compile, never will.
  if (!objection || !objection(*made)) {
    CacheUsage usage = used_now(1);
    usage.is_pinned = pinning_store == this;
    keep(key, made, usage);
  }
  return {key, made};
}

SharedEntry Store::find(const CacheKey& key) {
  Lookup lookup = look_up(key);
  count(lookup);
  return std::move(lookup.entry);
}

Store::Lookup Store::look_up(const CacheKey& key) {
  {
    std::scoped_lock lock(mutex_);
    if (SharedEntry entry = memory_.use(key)) return {std::move(entry), Tier::memory};
  }
  return read_from_disk(key);
}

Store::Lookup Store::read_from_disk(const CacheKey& key) {
  const auto start = steady_clock::now();
  auto found = disk_.read(key);
  if (!found) return {};
  const auto entry = std::make_shared<const CacheEntry>(std::move(*found));
  disk_.add_usage(key, used_now(1));
  keep_in_memory(key, entry, used_now(1));
  return {entry, Tier::disk, milliseconds_since(start)};
}

void Store::count(const Lookup& lookup) {
  std::scoped_lock lock(mutex_);
  if (lookup.tier != Tier::memory) ++statistics_.memory.misses;
  if (lookup.tier == Tier::none) {
    if (!options_.folder.empty()) ++statistics_.disk.misses;
    return;
  }
  CacheTierStatistics& tier = lookup.tier == Tier::memory ? statistics_.memory : statistics_.disk;
  ++tier.hits;
  tier.saved_ms += std::max(0.0, lookup.entry->metadata.compile_ms - lookup.read_ms);
}

void Store::put(const CacheKey& key, CacheEntry entry) {
  keep(key, std::make_shared<CacheEntry>(std::move(entry)), used_now(0));
}

void Store::keep(const CacheKey& key, const SharedEntry& entry, const CacheUsage& usage) {
  keep_in_memory(key, entry, usage);
  if (!disk_.write(key, *entry, usage)) return;
  save_uses();  // so that eviction knows what this process has been using from memory
  const std::size_t evicted = disk_.make_room();
  if (evicted == 0) return;
  log(LogLevel::info, fmt::format("evicted {} entries from the disk", evicted));
  std::scoped_lock lock(mutex_);
  statistics_.disk.evictions += evicted;
}

void Store::keep_in_memory(const CacheKey& key, const SharedEntry& entry, const CacheUsage& usage) {
  MemoryTier::Uses evicted;
  {
    std::scoped_lock lock(mutex_);
    evicted = memory_.put(key, entry, usage);
    statistics_.memory.evictions += evicted.size();
  }
  for (const auto& [victim, uses] : evicted) {
    if (uses.use_count != 0) disk_.add_usage(victim, uses);
  }
}

void Store::pin(const CacheKey& key, const SharedEntry& entry) {
  CacheUsage pin = used_now(0);
  pin.is_pinned = true;
  if (!disk_.describe(key)) return keep(key, entry, pin);
  disk_.add_usage(key, pin);
  keep_in_memory(key, entry, pin);
}

bool Store::set_value(const CacheKey& key, const std::string& name, std::string value) {
  const Claim claim(*this, key);
  // The disk has the values that other processes set.
  std::optional<CacheEntry> entry = disk_.read(key);
  if (!entry) {
    std::scoped_lock lock(mutex_);
    const SharedEntry held = memory_.peek(key);
    if (!held) return false;
    entry = *held;
  }
  entry->metadata.values[name] = std::move(value);
  put(key, std::move(*entry));
  return true;
}

bool Store::remove(const CacheKey& key) {
  const bool was_on_disk = disk_.remove(key);
  std::scoped_lock lock(mutex_);
  return memory_.remove(key) || was_on_disk;
}

void Store::save_uses() {
  MemoryTier::Uses unsaved;
  {
    std::scoped_lock lock(mutex_);
    unsaved = memory_.take_unsaved_uses();
  }
  for (const auto& [key, uses] : unsaved) disk_.add_usage(key, uses);
}

void Store::forget_parents_work() {
  claimed_.clear();
  memory_.take_unsaved_uses();
}

std::optional<CacheRecord> Store::describe(const CacheKey& key) {
  save_uses();
  if (auto record = disk_.describe(key)) return record;
  std::scoped_lock lock(mutex_);
  return memory_.describe(key);
}

std::vector<CacheRecord> Store::list() {
  save_uses();
  std::vector<CacheRecord> records = disk_.list();
  std::set<CacheKey> on_disk;
  for (const CacheRecord& record : records) on_disk.insert(record.key);
  {
    std::scoped_lock lock(mutex_);
    for (CacheRecord& record : memory_.list()) {
      if (!on_disk.contains(record.key)) records.push_back(std::move(record));
    }
  }
  std::ranges::sort(records, std::greater(),
                    [](const CacheRecord& record) { return record.usage.last_used; });
  return records;
}

CacheStatistics Store::statistics() {
  std::scoped_lock lock(mutex_);
  statistics_.memory_bytes = memory_.bytes();
  statistics_.memory_limit_bytes = memory_.limit();
  return statistics_;
}

std::size_t Store::clean_up(const CacheCleanup& rules) {
  save_uses();
  const std::vector<CacheKey> from_disk = disk_.clean_up(rules);
  std::size_t removed = from_disk.size();
  std::vector<CacheRecord> held;
  {
    std::scoped_lock lock(mutex_);
    for (const CacheKey& key : from_disk) memory_.remove(key);
    held = memory_.list();
  }
  std::erase_if(held, [&](const CacheRecord& record) {
    // What the disk kept stays in memory too, unless the disk could not be cleared.
    return rules.max_bytes != 0 && disk_.describe(record.key);
  });
  std::scoped_lock lock(mutex_);
  for (const CacheRecord& victim : choose_victims(std::move(held), rules)) {
    removed += memory_.remove(victim.key);
  }
  return removed;
}

}  // namespace lanewise::cache
