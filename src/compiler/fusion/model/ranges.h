#pragma once

#include <llvm/ADT/ArrayRef.h>
#include <llvm/ADT/SmallVector.h>

#include <algorithm>
#include <numeric>
#include <vector>

#include "protocol/footprint.h"

namespace lanewise::fusion {

using protocol::ByteRange;

inline bool contains(const ByteRange& outer, const ByteRange& inner) {
  return outer.allocation == inner.allocation && outer.begin <= inner.begin &&
         inner.end <= outer.end;
}

inline ByteRange hull(const ByteRange& a, const ByteRange& b) {
  if (a.size() == 0) return b;
  return {a.allocation, std::min(a.begin, b.begin), std::max(a.end, b.end)};
}

inline bool starts_before(const ByteRange& a, const ByteRange& b) {
  return std::pair(a.allocation, a.begin) < std::pair(b.allocation, b.begin);
}

// Items whose ranges are linked by overlaps, in the order in which they were given.
template <class Item>
struct Cluster {
  ByteRange range;
  llvm::SmallVector<Item, 4> items;
};

// The clusters come in the order of their first items, which does not depend on how allocations are
// numbered. Equal work on different buffers then leads to equal code.
template <class Items, class Item = Items::value_type>
std::vector<Cluster<Item>> find_clusters(const Items& items, auto range_of) {
  std::vector<std::size_t> order(items.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::sort(order, starts_before, [&](std::size_t i) { return range_of(items[i]); });
  std::vector<ByteRange> hulls;
  std::vector<std::size_t> hull_of(items.size());
  for (const std::size_t i : order) {
    const ByteRange range = range_of(items[i]);
    if (hulls.empty() || !hulls.back().overlaps(range)) hulls.push_back(range);
    hulls.back() = hull(hulls.back(), range);
    hull_of[i] = hulls.size() - 1;
  }
  std::vector<Cluster<Item>> clusters;
  std::vector<std::size_t> number(hulls.size(), SIZE_MAX);
  for (std::size_t i = 0; i < items.size(); ++i) {
    std::size_t& own = number[hull_of[i]];
    if (own == SIZE_MAX) {
      own = clusters.size();
      clusters.push_back({hulls[hull_of[i]]});
    }
    clusters[own].items.push_back(items[i]);
  }
  return clusters;
}

// The same bytes in as few ranges as overlaps allow.
inline std::vector<ByteRange> merged(const std::vector<ByteRange>& ranges) {
  std::vector<ByteRange> result;
  for (const auto& cluster : find_clusters(ranges, std::identity()))
    result.push_back(cluster.range);
  return result;
}

}  // namespace lanewise::fusion
