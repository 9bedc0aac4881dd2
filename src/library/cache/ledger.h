#pragma once

// The one shared file beside the entries. It holds their total size, so that a write need not list
// the folder, and its locks say who is making which entry. Losing it costs only a scan.

#include <cstdint>
#include <optional>

#include "cache/file.h"
#include "lanewise/cache_key.h"

namespace lanewise::cache::ledger {

// Adds to the total and returns it. It errs upwards, and is huge where it is unknown.
std::int64_t add_bytes(const File& entries, std::int64_t bytes);

// Leaves an empty folder with no file at all. Holders of its locks may then duplicate some work.
void remove(const File& entries);

// These are empty if someone else has the lock.
std::optional<File> lock_key(const File& entries, const CacheKey& key);
std::optional<File> lock_cleaning(const File& entries);

}  // namespace lanewise::cache::ledger
