#pragma once

#include <llvm/Transforms/Utils/ValueMapper.h>

#include <array>

namespace lanewise::cpu {

// The code that a thread runs from the kernel's start or from a cut, up to its next cut or its
// return. Its function takes `arguments`, then the origin of the tile.
struct Region {
  llvm::Function* thread;
  llvm::SmallVector<llvm::Value*> arguments;
  llvm::Value* end = nullptr;  // if set, threadIdx.x is below it in all threads that are due

  std::array<llvm::Value*, 3> origin() const {
    unsigned first = arguments.size();
    return {thread->getArg(first), thread->getArg(first + 1), thread->getArg(first + 2)};
  }
};

// Makes a region's function from the blocks of a thread's code, in which only variables are live
// across cuts. The caller adds what happens on the way in and out.
class RegionCopy {
 public:
  // An edge that leaves the region for the one with this number; past the last for a return.
  struct Exit {
    llvm::Instruction* branch;
    unsigned next;
  };
  // For branches that always go one way in this region.
  using Decided = llvm::DenseMap<const llvm::BasicBlock*, llvm::BasicBlock*>;

  // `starts` has each region's first block. `arguments` begin with the thread's own parameters.
  RegionCopy(llvm::Function& thread, llvm::ArrayRef<llvm::BasicBlock*> starts, unsigned index,
             llvm::SmallVector<llvm::Value*> arguments, llvm::ArrayRef<llvm::AllocaInst*> variables,
             const Decided& decided = Decided());

  llvm::Function& function() const { return *region_.thread; }
  llvm::Instruction* entry() const { return function().front().getTerminator(); }
  llvm::ArrayRef<Exit> exits() const { return exits_; }
  llvm::Value* own(llvm::AllocaInst* variable) const { return map_.lookup(variable); }

  // Gives the region one return, and makes its variables SSA values.
  Region finish();

 private:
  Region region_;
  llvm::ValueToValueMapTy map_;
  llvm::BasicBlock* last_ = nullptr;
  llvm::SmallVector<Exit> exits_;
};

}  // namespace lanewise::cpu
