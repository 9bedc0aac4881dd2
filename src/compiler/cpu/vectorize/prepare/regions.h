#pragma once

#include <llvm/IR/IRBuilder.h>

#include "cpu/vectorize/prepare/region_copy.h"

namespace lanewise::cpu {

// Cuts normalised code at its barriers, and makes it the body of `block`, which takes the same
// parameters: a state machine in which `run_region` emits each region for all the threads. Any
// array with a place for each thread has `slots` places.
void run_regions(llvm::Function& thread, llvm::Function& block, unsigned slots,
                 llvm::function_ref<void(llvm::IRBuilderBase&, const Region&)> run_region);

}  // namespace lanewise::cpu
