#pragma once

#include "cpu/vectorize/placement.h"
#include "cpu/vectorize/regions.h"
#include "cpu/vectorize/vectorize.h"

namespace lanewise::cpu {

// The tile for a region, and the smaller one that covers it where speculation fails.
struct TileChoice {
  BlockTile main;
  BlockTile fallback;
};

// Picks the tile from the block's shape, the region's use of warps and its register pressure.
TileChoice choose_tile(const Region& region, const Dim3& block, const VectorTarget& target);

}  // namespace lanewise::cpu
