#pragma once

#include "cpu/vectorize/prepare/placement.h"
#include "cpu/vectorize/tiles/profile_region.h"

namespace lanewise::cpu {

// The tile of at most `lanes` threads that suits the block's shape, with rows as long as possible
// up to `widest`.
BlockTile fit_tile(const Dim3& block, unsigned lanes, unsigned widest, const VectorTarget& target);

// The tile on which to profile a region, which is also the most common choice.
BlockTile probe_tile(const Dim3& block, const VectorTarget& target);

// Wide enough to hide latencies, but not so wide that registers spill, that lanes idle in divergent
// loops or that compiling takes long. One lane, if gathers would make vectors slower than scalars.
BlockTile choose_tile(const RegionProfile& profile, const Dim3& block, const VectorTarget& target);

// The smaller tile that covers `tile` where its assumptions fail.
BlockTile fallback_tile(const BlockTile& tile, bool has_loop, const VectorTarget& target);

}  // namespace lanewise::cpu
