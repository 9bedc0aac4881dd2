#include "support/digest.h"

#include <xxhash.h>

#include <string>

namespace lanewise {

CacheKey digest(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.high64, hash.low64};
}

CacheKey digest_parts(std::initializer_list<std::string_view> parts) {
  std::string digests;
  for (const std::string_view part : parts) digests += bytes_of(digest(part));
  return digest(digests);
}

}  // namespace lanewise
