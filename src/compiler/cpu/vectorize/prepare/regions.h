#pragma once

#include <llvm/IR/IRBuilder.h>

#include <array>

namespace lanewise::cpu {

// The code that a thread runs from the kernel's start or from a barrier, up to its next barrier or
// its return. Its function takes `arguments`, then the origin of the tile.
struct Region {
  llvm::Function* thread;
  llvm::SmallVector<llvm::Value*> arguments;

  std::array<llvm::Value*, 3> origin() const {
    unsigned first = arguments.size();
    return {thread->getArg(first), thread->getArg(first + 1), thread->getArg(first + 2)};
  }
};

// Cuts normalised code at its barriers, and makes it the body of `block`, which takes the same
// parameters: a state machine in which `run_region` emits each region for all the threads. Any
// array with a place for each thread has `slots` places.
void run_regions(llvm::Function& thread, llvm::Function& block, unsigned slots,
                 llvm::function_ref<void(llvm::IRBuilderBase&, const Region&)> run_region);

}  // namespace lanewise::cpu
