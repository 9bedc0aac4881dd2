#include "graph/share_memory.h"

#include <algorithm>
#include <map>

namespace lanewise::graph {

SharedMemory share_memory(std::span<const Lifetime> lifetimes, std::size_t least_bytes) {
  using Index = std::multimap<std::size_t, std::uint32_t>;
  Index by_first;
  for (std::uint32_t i = 0; i < lifetimes.size(); ++i) by_first.emplace(lifetimes[i].first, i);

  SharedMemory shared{.block_of = std::vector<std::uint32_t>(lifetimes.size())};
  Index busy;  // blocks, by their last step
  Index idle;  // blocks, by their size
  for (const auto [first, i] : by_first) {
    for (; !busy.empty() && busy.begin()->first < first; busy.erase(busy.begin())) {
      idle.emplace(shared.block_bytes[busy.begin()->second], busy.begin()->second);
    }
    const std::size_t bytes = lifetimes[i].bytes;
    const bool shares = bytes >= least_bytes;
    std::uint32_t block = shared.block_bytes.size();
    if (shares && !idle.empty()) {
      // The smallest that fits, or else the largest, which grows.
      const auto fit = idle.lower_bound(bytes);
      block = idle.extract(fit == idle.end() ? std::prev(fit) : fit).mapped();
      shared.block_bytes[block] = std::max(shared.block_bytes[block], bytes);
    } else {
      shared.block_bytes.push_back(bytes);
    }
    shared.block_of[i] = block;
    if (shares) busy.emplace(lifetimes[i].last, block);
  }
  return shared;
}

}  // namespace lanewise::graph
