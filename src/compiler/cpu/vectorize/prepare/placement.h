#pragma once

#include <array>

#include "lanewise/dim3.h"
#include "widen/lane_ops.h"

namespace lanewise::cpu {

constexpr unsigned max_tile_lanes = 128;

// A tile, and how it lies in the block.
struct BlockTile : widen::Tile {
  enum class Layout {
    stacked,  // a row runs along x, and the rows along y
    linear,   // a row runs along the linear thread index, and each row continues the one before
  };

  Layout layout = Layout::linear;

  bool operator==(const BlockTile&) const = default;

  // The space that tiles of this layout cover, and how much of it one tile spans.
  Dim3 space(const Dim3& block) const {
    return layout == Layout::stacked ? block : Dim3(block.volume());
  }
  Dim3 extent() const { return layout == Layout::stacked ? Dim3(width, rows) : Dim3(lanes()); }
};

// The tile that is exactly one warp of the block.
BlockTile warp_tile(const Dim3& block);
// Whether no warp is spread over two such tiles.
bool holds_whole_warps(const BlockTile& tile, const Dim3& block);

// Expresses a thread's indices by its lane in the tile and the tile's origin in `tile.space()`.
// Lanes that fall outside the block skip to the function's one return. `private_slots` is how many
// threads hold private memory at once, or 0 if only a tile does.
void place_threads(llvm::Function& function, const std::array<llvm::Value*, 3>& origin,
                   const Dim3& block, const BlockTile& tile, unsigned private_slots);

}  // namespace lanewise::cpu
