#pragma once

#include <vector>

#include "lanewise/cache.h"

namespace lanewise::cache {

// The entries that `rules` remove.
std::vector<CacheRecord> choose_victims(std::vector<CacheRecord> records,
                                        const CacheCleanup& rules);

}  // namespace lanewise::cache
