#pragma once

#include <llvm/Analysis/LoopInfo.h>

#include "widen/lane_ops.h"

namespace lanewise::cpu {

// Kernels often take a flat index apart with `i / width` and `i % width`. In a row of lanes that
// crosses a multiple of the width, every address made from those would gather. This runs the code
// once for each run of lanes that share the quotients, in which the remainders step by one again.
//
// Needs placed threads, closed loops, and no operation that looks across lanes. It leaves alone
// constant divisors too small for runs to pay.
void split_runs(llvm::Function& function, const widen::Tile& tile);

// Whether that would find anything to do. The first is a quick look that needs no placed threads.
bool may_divide(llvm::Instruction& instruction);
bool has_runs(llvm::Function& function, const widen::Tile& tile);

// 4 or 8, if an address comes from an index plus its quotient by that, as where rows are padded;
// otherwise 0.
unsigned padded_run_length(llvm::Function& function);

// Whether it made this loop.
bool is_run_loop(const llvm::Loop& loop);

}  // namespace lanewise::cpu
