#pragma once

// What is true of a kernel however it is launched: which arguments each access may go through,
// whether its threads cooperate, and the first reason why it cannot be fused.
//
//   y[i] = x[col[i]];      three accesses, each with one base, and no obstacle
//   *ptrs[i] = 0;          an obstacle: the store follows a pointer that is no argument

#include <llvm/Analysis/PostDominators.h>
#include <llvm/IR/Instructions.h>

#include <string>
#include "analysis/shapes.h"

namespace lanewise::analysis {

// A summarised function takes its inputs and then these, each as x, y and z.
enum class Register { thread_index, block_index, block_size, grid_size };
constexpr unsigned register_count = 12;

// Why something cannot be done, and the source line to blame.
struct Obstacle {
  std::string reason;
  std::string line;
};

// An access to memory that outlives the block.
struct MemoryAccess {
  llvm::Instruction* instruction = nullptr;
  unsigned pointer_operand = 0;
  std::int64_t size = 0;  // zero if it is not constant
  bool reads = false;
  bool writes = false;
  bool is_plain = false;                  // a simple load or store of one value
  bool is_through_texture = false;        // or a surface; its handle stands for the pointer
  llvm::SmallVector<unsigned, 1> inputs;  // the pointers that it may be based on
  bool has_one_base = false;
  bool is_anywhere = false;  // it may have another base
  std::string line;

  llvm::Value* pointer() const { return instruction->getOperand(pointer_operand); }
};

// A branch that takes some of a block's threads past every remaining barrier or warp operation.
struct EarlyExit {
  llvm::Instruction* branch = nullptr;
  bool skips_barrier = false;
  std::string line;
};

// Needs a function with closed loops, with nothing left to inline.
struct KernelSummary {
  explicit KernelSummary(llvm::Function& function);

  unsigned input_count() const { return function.arg_size() - register_count; }
  llvm::Argument* special(Register which, unsigned dimension) const;

  llvm::Function& function;
  llvm::DominatorTree dominators;
  llvm::PostDominatorTree post_dominators;
  llvm::LoopInfo loops;
  std::vector<llvm::BasicBlock*> blocks;  // each after its predecessors, but for back edges
  // What each iteration adds to a loop's variable; available before the loop.
  llvm::DenseMap<const llvm::PHINode*, llvm::Value*> steps;

  std::vector<MemoryAccess> accesses;  // in the order of `blocks`
  std::vector<EarlyExit> early_exits;
  std::optional<Obstacle> obstacle;  // to any fusion
  bool touches_anything = false;     // in ways that `accesses` do not show
  bool can_fail = false;             // by an assertion or a trap
  bool cooperates = false;  // its threads exchange data, so it matters how they are launched
  std::int64_t shared_bytes = 0;
};

// Over the threads of a block.
Shapes block_shapes(const KernelSummary& kernel);

// Marks a pointer parameter that stands for a struct passed by value, which is only read.
inline constexpr const char* by_value_attribute = "lanewise-by-value";

}  // namespace lanewise::analysis
