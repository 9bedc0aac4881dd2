#include "cache/cleanup.h"

#include <algorithm>

namespace lanewise::cache {
namespace {

// Pins last across processes, so without an end those of old builds would fill the folder.
constexpr std::chrono::days life_of_unused_pin{30};

}  // namespace

std::vector<CacheRecord> choose_victims(std::vector<CacheRecord> records,
                                        const CacheCleanup& rules) {
  const auto now = std::chrono::system_clock::now();
  const auto is_pinned = [&](const CacheRecord& record) {
    return record.usage.is_pinned && now - record.usage.last_used < life_of_unused_pin;
  };
  const auto has_passed = [&](auto time, auto limit) {
    return limit && std::chrono::duration<double>(now - time) >= *limit;
  };
  const auto has_expired = [&](const CacheRecord& record) {
    return !is_pinned(record) && (has_passed(record.usage.last_used, rules.unused_for) ||
                                  has_passed(record.metadata.compiled_at, rules.older_than));
  };
  std::ranges::sort(records, std::greater(), [&](const CacheRecord& record) {
    return std::tuple(!has_expired(record), is_pinned(record), record.usage.last_used);
  });
  std::uint64_t kept_bytes = 0;
  const auto first_victim = std::ranges::find_if(records, [&](const CacheRecord& record) {
    kept_bytes += record.size_bytes;
    return has_expired(record) || kept_bytes > rules.max_bytes.value_or(UINT64_MAX);
  });
  records.erase(records.begin(), first_victim);
  return records;
}

}  // namespace lanewise::cache
