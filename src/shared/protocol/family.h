#pragma once

#include <algorithm>
#include <cstdint>
#include <string>
#include <vector>

namespace lanewise::protocol {

struct Child {
  std::uint32_t id = 0;  // as in its records
  std::string symbol;
  std::string name;
  std::uint64_t argument_bytes = 0;

  void serialize(auto& archive) { archive(id, symbol, name, argument_bytes); }
};

// The most that some launches may ask for.
struct BlockBounds {
  std::uint32_t threads = 0;
  std::uint32_t shared_bytes = 0;

  void serialize(auto& archive) { archive(threads, shared_bytes); }
};

// What a kernel that calls the device runtime may launch, at any depth.
struct Family {
  std::uint32_t id = 0;  // its own
  std::vector<Child> children;
  BlockBounds first_blocks;  // of its own launches
  BlockBounds later_blocks;  // of its descendants' launches, where those may be larger

  std::uint64_t most_argument_bytes() const {
    std::uint64_t most = 0;
    for (const Child& child : children) most = std::max(most, child.argument_bytes);
    return most;
  }

  void serialize(auto& archive) { archive(id, children, first_blocks, later_blocks); }
};

}  // namespace lanewise::protocol
