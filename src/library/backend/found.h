#pragma once

#include <memory>

#include "lanewise/cache_key.h"

namespace lanewise {

struct CacheEntry;

namespace cache {

using SharedEntry = std::shared_ptr<const CacheEntry>;

struct Found {
  CacheKey key;
  SharedEntry entry;
};

}  // namespace cache
}  // namespace lanewise
