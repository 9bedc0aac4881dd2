#pragma once

#include <llvm/IR/IRBuilder.h>

#include <array>
#include <optional>

#include "lanewise/dim3.h"

namespace lanewise::cpu {

constexpr unsigned warp_size = 32;
constexpr unsigned max_tile_lanes = 128;

// The threads that run together as the lanes of vectors: `rows` vectors of `width` lanes.
struct Tile {
  enum class Layout {
    stacked,  // a row runs along x, and the rows along y
    linear,   // a row runs along the linear thread index, and each row continues the one before
  };

  unsigned width = 1;
  unsigned rows = 1;
  Layout layout = Layout::linear;

  unsigned lanes() const { return width * rows; }
  bool operator==(const Tile&) const = default;

  // The space that tiles of this layout cover, and how much of it one tile spans.
  Dim3 space(const Dim3& block) const {
    return layout == Layout::stacked ? block : Dim3(block.volume());
  }
  Dim3 extent() const { return layout == Layout::stacked ? Dim3(width, rows) : Dim3(lanes()); }
};

// The axis of threadIdx that the instruction reads, if it does.
std::optional<unsigned> thread_axis(const llvm::Instruction& instruction);

// The tile that is exactly one warp of the block.
Tile warp_tile(const Dim3& block);

// Expresses a thread's indices by its lane in the tile and the tile's origin in `tile.space()`.
// Lanes that fall outside the block skip to the function's one return. `private_slots` is how many
// threads hold private memory at once, or 0 if only a tile does.
void place_threads(llvm::Function& function, const std::array<llvm::Value*, 3>& origin,
                   const Dim3& block, const Tile& tile, unsigned private_slots);

}  // namespace lanewise::cpu
