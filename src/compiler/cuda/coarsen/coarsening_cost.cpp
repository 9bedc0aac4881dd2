#include "cuda/coarsen/coarsening_cost.h"

#include "cuda/coarsen/coarse_builder.h"
#include "ir/block_memory.h"
#include "ir/operations.h"
#include "passes/slow_choices.h"
#include "widen/lane_ops.h"
#include "widen/normalize.h"
#include "widen/speculate.h"
#include "widen/warp_ops.h"

namespace lanewise::cuda {

using namespace widen;
using namespace llvm;

namespace {

// More instructions than this cost more in registers and compile time than they save.
constexpr unsigned max_coarsened_instructions = 2400;
constexpr int most_masked_blocks = 7;

Value* marked_pointer(Value* pointer) {
  return lane_op(pointer) ? marked_pointer(cast<CallInst>(pointer)->getArgOperand(0)) : pointer;
}

// What the code that runs when every assumption holds does with memory.
struct Survey {
  unsigned wide = 0;    // accesses to global memory that a row makes as one
  unsigned narrow = 0;  // those that it makes lane by lane
  std::int64_t longest_step = 0;
  std::int64_t most_lanes = widest_access;  // that the rows' pitch lets an access serve
  unsigned instructions = 0;
  bool has_slow_loop = false;

  Survey(Function& logical, unsigned factor) {
    const analysis::Shapes shapes = tile_shapes(logical, {factor});
    const analysis::Linearization& flow = shapes.flow();
    for (BasicBlock* block : expected_blocks(flow)) {
      const Loop* loop = flow.loops().getLoopFor(block);
      has_slow_loop |= loop && flow.steps()[flow.end_of(loop)].may_be_idle;
      for (Instruction& instruction : *block) add(instruction, shapes, loop);
    }
  }

 private:
  void add(Instruction& instruction, const analysis::Shapes& shapes, const Loop* loop) {
    if (!lane_op(&instruction) && !shapes.of(&instruction).x.exact)
      instructions += ir::operation_count(instruction);
    Value* pointer = getLoadStorePointerOperand(&instruction);
    if (auto* atomic = dyn_cast<AtomicRMWInst>(&instruction)) pointer = atomic->getPointerOperand();
    if (!pointer) return;
    const bool is_wide = lane_op(pointer) == LaneOp::aligned;
    const bool is_uniform = shapes.of(pointer).is_uniform();
    if (ir::is_block_memory(marked_pointer(pointer))) {
      // Lanes that step through shared memory one by one would meet in its banks.
      has_slow_loop |= loop && !is_wide && !is_uniform;
    } else if (is_wide) {
      ++wide;
      const std::int64_t step = *shapes.of(pointer).x.step;
      longest_step = std::max(longest_step, step);
      if (const std::int64_t alignment = row_alignment(pointer); alignment < widest_access)
        most_lanes = std::min(most_lanes, std::max<std::int64_t>(alignment / step, 1));
    } else if (!is_uniform) {
      ++narrow;
    }
  }
};

bool divides_block(unsigned factor, const Dim3& block, bool shares) {
  if (!shares) return block.x % factor == 0;
  return block.y * block.z == 1 && block.x % (std::int64_t(factor) * warp_size) == 0;
}

unsigned best_factor(const Survey& survey, const Dim3& block, bool shares) {
  // Threads that work together lose parallelism, which only the narrowest accesses make up for.
  const std::int64_t longest_useful_step = shares ? 2 : 8;
  if (survey.wide <= 2 * survey.narrow || survey.has_slow_loop ||
      survey.longest_step > longest_useful_step)
    return 1;
  unsigned factor = std::bit_floor(
      std::uint64_t(std::min(widest_access / survey.longest_step, survey.most_lanes)));
  while (factor > 1 && (!divides_block(factor, block, shares) ||
                        factor * survey.instructions > max_coarsened_instructions)) {
    factor /= 2;
  }
  return factor;
}

bool is_coarsenable_call(const CallInst& call) {
  if (lane_op(&call)) return lane_op(&call) == LaneOp::shuffle;
  if (ir::is_syncthreads(call)) return true;
  const Function* callee = call.getCalledFunction();
  if (!callee || !callee->isDeclaration() || (call.isConvergent() && callee->isIntrinsic()))
    return false;
  if (ir::has(call, ir::special_register)) {
    return ir::op_of(call) == ir::Op::thread_index || ir::has(call, ir::block_place);
  }
  return call.doesNotAccessMemory() && !call.getType()->isAggregateType();
}

bool only_branches(const Value& condition, unsigned depth = 0) {
  return depth < 8 &&
         all_of(
             condition.users(),
             [&](const User* user) {
               return isa<BranchInst>(user) ||
                      (user->getType() == condition.getType() && only_branches(*user, depth + 1));
             });
}

}  // namespace

bool prefers_masks(Function& function) {
  const auto reads_row = [](const Instruction& instruction) {
    const auto* read = dyn_cast<IntrinsicInst>(&instruction);
    return read && is_contained(outer_indices, read->getIntrinsicID());
  };
  const auto loads = [](const BasicBlock& block) { return any_of(block, IsaPred<LoadInst>); };
  return any_of(instructions(function), reads_row) &&
         count_if(function, loads) <= most_masked_blocks &&
         none_of(make_pointer_range(instructions(function)), passes::is_root_or_division);
}

bool is_guard(const Instruction& instruction, const analysis::Shapes& shapes) {
  return isa<ICmpInst>(instruction) && !shapes.of(&instruction).is_uniform() &&
         !shapes.flow().loops().getLoopFor(instruction.getParent()) && only_branches(instruction);
}

bool may_coarsen(const Function& kernel, const Dim3& block) {
  return block.x % 2 == 0 && kernel.getInstructionCount() <= max_coarsened_instructions;
}

bool shares_within_block(const Function& function) {
  return any_of(instructions(function), [](const Instruction& instruction) {
    return is_collective(instruction) || any_of(instruction.operands(), [](const Use& in) {
             return in->getType()->isPointerTy() && ir::is_block_memory(in);
           });
  });
}

bool can_coarsen(Function& function) {
  const analysis::Shapes shapes = block_shapes(function);
  return all_of(instructions(function), [&](const Instruction& instruction) {
    if (instruction.isVolatile() || uses_vectors(instruction) ||
        isa<AllocaInst, AtomicCmpXchgInst>(instruction) ||
        (isa<LoadInst>(instruction) && instruction.isAtomic())) {
      return false;
    }
    auto* call = dyn_cast<CallInst>(&instruction);
    if (!call) return true;
    const bool needs_everyone = ir::is_syncthreads(*call) || lane_op(call);
    return is_coarsenable_call(*call) &&
           (!needs_everyone || shapes.flow().step_of(call->getParent()).waiting.none());
  });
}

Function* choose_factor(unsigned& factor, const Dim3& block, bool shares,
                        function_ref<Function*(unsigned)> trial) {
  if (factor != 0) return divides_block(factor, block, shares) ? trial(factor) : nullptr;
  const unsigned probe = divides_block(4, block, shares) ? 4 : 2;
  if (!divides_block(probe, block, shares)) return nullptr;
  Function* logical = trial(probe);
  factor = best_factor(Survey(*logical, probe), block, shares);
  if (factor == probe) return logical;
  logical->eraseFromParent();
  return factor > 1 ? trial(factor) : nullptr;
}

}  // namespace lanewise::cuda
