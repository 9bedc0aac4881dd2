#pragma once

#include <llvm/IR/Function.h>

#include "widen/assumptions.h"

// Nearly all tiles lie well inside a kernel's bounds, where index tests agree in every lane and no
// mask is needed. These passes check such assumptions ahead of time, with scalar arithmetic, and
// rewrite the code to rely on them. Both need placed threads and closed loops.
//
//   if (i < n) y[i] = x[i];      if (last lane's i < n) the whole row, with no mask

namespace lanewise::widen {

using AssumptionFinder =
    llvm::function_ref<std::optional<Assumption>(llvm::Instruction&, const analysis::Shapes&)>;

// Makes the function return false at once, having done nothing, if a check fails. Returns whether
// there is any check. The first checkpoint is the entry block. Others follow the loads that indices
// need, as long as nothing has been stored.
bool speculate_on_entry(llvm::Function& function, const Tile& tile, AssumptionFinder find,
                        int most_checkpoints = 1);

// Checks at the top of each iteration. If a check fails, a plain copy finishes the loop.
// Loops with an instruction that `is_pinned` are left alone.
bool speculate_in_loops(llvm::Function& function, const Tile& tile, AssumptionFinder find,
                        llvm::function_ref<bool(const llvm::Instruction&)> is_pinned = {});

// Whether the edge is that of a failed check, or of a math function's rare case.
bool is_rare_edge(const llvm::BasicBlock& from, const llvm::BasicBlock& to);

// The blocks that may run if every check holds, in flow order.
llvm::SmallVector<llvm::BasicBlock*> expected_blocks(const analysis::Linearization& flow);

}  // namespace lanewise::widen
