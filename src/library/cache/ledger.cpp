#include "cache/ledger.h"

#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <cstring>

#include "support/digest.h"

namespace lanewise::cache::ledger {
namespace {

enum Lock : std::uint64_t { total_lock, cleaning_lock, first_key_lock };

constexpr std::int64_t unknown_total = std::int64_t{1} << 62;

constexpr const char* file_name = "ledger";

File open(const File& entries) { return File::create(entries.descriptor(), file_name, O_RDWR); }

std::optional<File> lock(const File& entries, std::uint64_t number) {
  File file = open(entries);
  if (!file.lock(number, {})) return std::nullopt;
  return file;
}

}  // namespace

std::int64_t add_bytes(const File& entries, std::int64_t bytes) {
  File file = open(entries);
  // It is held for microseconds. A holder that was stopped must not stop us too.
  file.lock(total_lock, std::chrono::milliseconds(200));
  std::array<std::int64_t, 2> stored{};  // the total, and its complement as a check
  const std::string text = file.read(0, sizeof stored);
  std::memcpy(stored.data(), text.data(), text.size());
  const bool is_known = stored[0] == ~stored[1] && stored[0] >= 0;
  const std::int64_t total = (is_known ? stored[0] : unknown_total) + bytes;
  file.write(0, bytes_of(std::array{total, ~total}));
  return total;
}

void remove(const File& entries) { unlinkat(entries.descriptor(), file_name, 0); }

std::optional<File> lock_key(const File& entries, const CacheKey& key) {
  return lock(entries, first_key_lock + (key.low >> 2));
}

std::optional<File> lock_cleaning(const File& entries) { return lock(entries, cleaning_lock); }

}  // namespace lanewise::cache::ledger
