#pragma once

#include <algorithm>
#include <cstdint>

#include "abi/cpu.h"

namespace lanewise::cpu {

// Blocks that follow each other both in a launch's order and along x.
struct BlockRun {
  abi::Index first;
  std::uint64_t count;
};

// The tiled order cuts each plane of a grid into bands, and each band into tiles, within which it
// goes row by row. This gives the run from the block that is `number`th in that order.
inline BlockRun run_in_tiles(std::uint64_t number, const abi::Index& grid) {
  constexpr std::uint64_t side = 8;
  const std::uint64_t plane = std::uint64_t{grid[0]} * grid[1];
  const std::uint64_t in_plane = number % plane;
  const std::uint64_t top = in_plane / (side * grid[0]) * side;
  const std::uint64_t height = std::min(side, grid[1] - top);
  const std::uint64_t in_band = in_plane - top * grid[0];
  const std::uint64_t left = in_band / (side * height) * side;
  const std::uint64_t width = std::min(side, grid[0] - left);
  const std::uint64_t in_tile = in_band - left * height;
  return {{static_cast<std::uint32_t>(left + in_tile % width),
           static_cast<std::uint32_t>(top + in_tile / width),
           static_cast<std::uint32_t>(number / plane)},
          width - in_tile % width};
}

}  // namespace lanewise::cpu
