#pragma once

#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>

namespace lanewise::widen {

// Marks a load from a table among the arguments, whose address is inside it wherever it is
// computed.
inline constexpr const char* table_load_mark = "lanewise.table";

// Moves computations up to the end of a block that dominates them, where they may run in lanes
// that would not have reached them. The block's first successor is where the code goes on.
class Hoister {
 public:
  Hoister(llvm::BasicBlock* block, const llvm::DominatorTree& dominators)
      : block_(block), dominators_(dominators) {}

  bool can_hoist(llvm::Value* value, unsigned depth = 0) const;
  void hoist(llvm::Value* value) const;

 private:
  bool is_available(llvm::Value* value) const;
  bool follows_at_once(const llvm::LoadInst& load) const;

  llvm::BasicBlock* block_;
  const llvm::DominatorTree& dominators_;
};

}  // namespace lanewise::widen
