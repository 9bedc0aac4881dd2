#pragma once

#include <atomic>
#include <bit>
#include <cstdint>
#include <map>

#include "lanewise/cache_key.h"
#include "lanewise/plan.h"

namespace lanewise::cache {
class Store;
}

namespace lanewise::cache {

// Grids are tuned together if their numbers of blocks lie between the same powers of two.
inline int size_class(const Dim3& grid) {
  return std::bit_width(static_cast<std::uint64_t>(grid.volume()));
}
inline constexpr int size_classes = 65;

// What tuning has changed in the plans of one specialised kernel, by size class.
using Winners = std::map<int, PlanChoices>;

Winners load_winners(Store& store, const CacheKey& key);
// Empty choices take back an earlier winner.
void store_winner(Store& store, const CacheKey& key, int size_class, const PlanChoices& choices);

// Rises whenever this process stores a winner, so that kernels know to look again.
inline std::atomic<std::uint32_t> winners_stored = 0;

}  // namespace lanewise::cache
