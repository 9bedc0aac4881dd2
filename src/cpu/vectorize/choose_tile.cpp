#include "cpu/vectorize/choose_tile.h"

#include <llvm/IR/InstIterator.h>

#include "lanes/lane_ops.h"

namespace lanewise::cpu {

using namespace lanes;
using namespace llvm;

TileChoice choose_tile(const Region& region, const Dim3& block, const VectorTarget& target) {
  if (any_of(instructions(*region.thread), needs_lockstep))
    return {warp_tile(block), warp_tile(block)};
  unsigned native = target.register_bits / 32;
  unsigned lanes = 4 * native;
  if (const char* text = getenv("LW_LANES")) lanes = atoi(text);
  BlockTile tile{{std::min<unsigned>(lanes, PowerOf2Ceil(block.volume())), 1},
                 BlockTile::Layout::linear};
  tile.width = std::max(tile.width, 4U);
  if (block.x % native == 0) {
    tile = {{unsigned(std::gcd(block.x, lanes)), 1}, BlockTile::Layout::stacked};
    tile.rows = std::gcd(block.y, lanes / tile.width);
  }
  return {tile, {{std::min(tile.width, 2 * native), 1}, tile.layout}};
}

}  // namespace lanewise::cpu
