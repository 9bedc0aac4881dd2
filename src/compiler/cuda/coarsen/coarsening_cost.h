#pragma once

#include <llvm/IR/Function.h>

#include "lanewise/dim3.h"

// Which kernels can be coarsened, and by how much it pays.

#include "analysis/shapes.h"
namespace lanewise::cuda {

// A quick look that spares most other kernels the analysis.
bool may_coarsen(const llvm::Function& kernel, const Dim3& block);

// These need normalised code with lowered warp operations.
bool shares_within_block(const llvm::Function& function);
bool can_coarsen(llvm::Function& function);

// Makes trials, each the speculating code for one factor, and returns the one that pays with its
// factor, or null. A factor other than 0 is tried alone, and kept if it can work at all.
llvm::Function* choose_factor(unsigned& factor, const Dim3& block, bool shares,
                              llvm::function_ref<llvm::Function*(unsigned factor)> trial);

// Rows are often so short that every coarse block holds an end of one, where a guard that was
// assumed to pass would fail. So such guards become masks, unless the thread would then wait for
// many loads in turn, or its lanes could no longer share roots and divisions.
bool prefers_masks(llvm::Function& function);
bool is_guard(const llvm::Instruction& instruction, const analysis::Shapes& shapes);

}  // namespace lanewise::cuda
