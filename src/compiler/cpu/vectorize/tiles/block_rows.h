#pragma once

// A block of 32 x 8 threads touches 128 bytes in each of eight rows, which no prefetcher follows.
// If its threads do not cooperate, one call takes all the blocks that lie side by side along x, and
// goes through them row by row, as a loop written for a CPU would.

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicsNVPTX.h>

#include "cpu/vectorize/prepare/placement.h"
#include "cpu/vectorize/tiles/profile_region.h"

namespace lanewise::cpu {

// How many blocks a call may take, from its own on. A kernel that reads this must take them all.
inline constexpr llvm::Intrinsic::ID blocks_in_row_register =
    llvm::Intrinsic::nvvm_read_ptx_sreg_envreg28;

// Whether no thread of the kernel can tell in which order the grid's threads run.
bool may_interleave_blocks(const llvm::Function& thread, const VectorJob& job);
// In a loop, or with scattered accesses, a block's rows may share data, and so stay together.
bool gains_from_block_rows(const RegionProfile& profile, const BlockTile& tile, const Dim3& block);

// Emits a loop over those blocks. `body` gets each one's blockIdx.x.
void for_each_block_in_row(llvm::IRBuilderBase& builder,
                           llvm::function_ref<void(llvm::Value*)> body);
// Replaces a tile's function by one that takes blockIdx.x as its last parameter.
llvm::Function* pass_block_index(llvm::Function& tile);

}  // namespace lanewise::cpu
