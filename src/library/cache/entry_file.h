#pragma once

// An entry as a file: a header with its usage, then its metadata, then its bytes. Each of the three
// has its own checksum, so that a use rewrites only the first and a listing skips the last.

#include <optional>

#include "cache/file.h"
#include "lanewise/cache.h"

namespace lanewise::cache {

std::string format_entry(const CacheKey& key, const CacheEntry& entry, const CacheUsage& usage);

// These two are empty if the file is damaged, has another format, or was made for another key.
std::optional<CacheEntry> read_entry(const File& file, const CacheKey& key);
std::optional<CacheRecord> read_record(const File& file, const CacheKey& key);

// Damaged usage reads as none: the code beside it is still good.
CacheUsage read_usage(const File& file);
void write_usage(const File& file, const CacheUsage& usage);

// Adds the uses and the pin of `more`.
void merge(CacheUsage& usage, const CacheUsage& more);

}  // namespace lanewise::cache
