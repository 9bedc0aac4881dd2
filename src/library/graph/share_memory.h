#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

namespace lanewise::graph {

// Memory that is needed from one step to another, both included.
struct Lifetime {
  std::size_t bytes = 0;
  std::size_t first = 0;
  std::size_t last = 0;
};

struct SharedMemory {
  std::vector<std::size_t> block_bytes;
  std::vector<std::uint32_t> block_of;  // for each lifetime
};

// Gives lifetimes that do not meet the same block, unless they have fewer than `least_bytes`.
SharedMemory share_memory(std::span<const Lifetime> lifetimes, std::size_t least_bytes);

}  // namespace lanewise::graph
