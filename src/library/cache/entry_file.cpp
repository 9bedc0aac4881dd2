#include "cache/entry_file.h"

#include <algorithm>
#include <array>
#include <cstddef>

#include "protocol/wire.h"
#include "support/digest.h"

namespace lanewise {

using Clock = std::chrono::system_clock;

void serialize(auto& archive, GpuResources& gpu) {
  archive(gpu.registers, gpu.shared_bytes, gpu.local_bytes, gpu.spill_bytes);
}

void serialize(auto& archive, CacheMetadata& metadata) {
  std::int64_t ticks = metadata.compiled_at.time_since_epoch().count();
  archive(metadata.kernels, metadata.target, metadata.format, metadata.optimization, metadata.gpu,
          metadata.compile_ms, ticks, metadata.values);
  if constexpr (std::remove_reference_t<decltype(archive)>::is_loading::value) {
    metadata.compiled_at = Clock::time_point(Clock::duration(ticks));
  }
}

namespace cache {
namespace {

// Raise the number whenever the header or the metadata changes.
constexpr std::array<char, 8> format_version{'l', 'w', 'c', 'a', 'c', 'h', 'e', '1'};

struct StoredUsage {
  std::array<std::uint64_t, 3> words;  // the last use, the count, and the pin
  CacheKey checksum;
};

struct Section {
  std::uint64_t size;
  CacheKey checksum;
};

struct Header {
  std::array<char, 8> version;
  StoredUsage usage;
  CacheKey key;
  Section metadata;
  Section bytes;
};

template <class T>
T read_value(const File& file, std::uint64_t offset) {
  const std::string bytes = file.read(offset, sizeof(T));
  T value{};
  std::ranges::copy(bytes, reinterpret_cast<char*>(&value));
  return value;
}

StoredUsage pack(const CacheUsage& usage) {
  const auto ticks = static_cast<std::uint64_t>(usage.last_used.time_since_epoch().count());
  const std::array<std::uint64_t, 3> words{ticks, usage.use_count, usage.is_pinned};
  return {words, digest(bytes_of(words))};
}

CacheUsage unpack(const StoredUsage& stored) {
  if (digest(bytes_of(stored.words)) != stored.checksum) return {};
  const auto [ticks, count, pin] = stored.words;
  return {Clock::time_point(Clock::duration(ticks)), count, pin != 0};
}

std::optional<Header> read_header(const File& file, const CacheKey& key) {
  const std::uint64_t size = file.status().st_size;
  if (size < sizeof(Header)) return std::nullopt;
  const auto header = read_value<Header>(file, 0);
  const std::uint64_t rest = size - sizeof(Header);
  if (header.version != format_version || header.key != key || header.metadata.size > rest ||
      header.bytes.size != rest - header.metadata.size) {
    return std::nullopt;
  }
  return header;
}

std::optional<CacheMetadata> read_metadata(const File& file, const Header& header) {
  const std::string bytes = file.read(sizeof header, header.metadata.size);
  if (digest(bytes) != header.metadata.checksum) return std::nullopt;
  return protocol::decode<CacheMetadata>(bytes);
}

}  // namespace

std::string format_entry(const CacheKey& key, const CacheEntry& entry, const CacheUsage& usage) {
  const std::string metadata = protocol::encode(entry.metadata);
  const Header header{.version = format_version,
                      .usage = pack(usage),
                      .key = key,
                      .metadata = {metadata.size(), digest(metadata)},
                      .bytes = {entry.bytes.size(), digest(entry.bytes)}};
  return std::string(bytes_of(header)) + metadata + entry.bytes;
}

std::optional<CacheEntry> read_entry(const File& file, const CacheKey& key) {
  const auto header = read_header(file, key);
  auto metadata = header ? read_metadata(file, *header) : std::nullopt;
  if (!metadata) return std::nullopt;
  std::string bytes = file.read(sizeof(Header) + header->metadata.size, header->bytes.size);
  if (digest(bytes) != header->bytes.checksum) return std::nullopt;
  return CacheEntry{std::move(bytes), std::move(*metadata)};
}

std::optional<CacheRecord> read_record(const File& file, const CacheKey& key) {
  const auto header = read_header(file, key);
  auto metadata = header ? read_metadata(file, *header) : std::nullopt;
  if (!metadata) return std::nullopt;
  return CacheRecord{.key = key,
                     .metadata = std::move(*metadata),
                     .usage = unpack(header->usage),
                     .size_bytes = static_cast<std::uint64_t>(file.status().st_size)};
}

CacheUsage read_usage(const File& file) {
  return unpack(read_value<StoredUsage>(file, offsetof(Header, usage)));
}

void write_usage(const File& file, const CacheUsage& usage) {
  file.write(offsetof(Header, usage), bytes_of(pack(usage)));
}

void merge(CacheUsage& usage, const CacheUsage& more) {
  usage.last_used = std::max(usage.last_used, more.last_used);
  usage.use_count += more.use_count;
  usage.is_pinned |= more.is_pinned;
}

}  // namespace cache
}  // namespace lanewise
