#pragma once

#include "runtime/call.h"

namespace lanewise::runtime {

inline LaunchConfig configure(dim3 grid, dim3 block, size_t shared_bytes,
                              bool is_cooperative = false) {
  return {{grid.x, grid.y, grid.z},
          {block.x, block.y, block.z},
          static_cast<std::int64_t>(shared_bytes),
          is_cooperative};
}

}  // namespace lanewise::runtime
