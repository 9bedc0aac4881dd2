#include "cpu/vectorize/obstacles.h"

#include "abi/cpu.h"
#include "analysis/waits.h"
#include "cpu/vectorize/prepare/one_sided_masks.h"
#include "cpu/vectorize/prepare/placement.h"
#include "ir/block_memory.h"
#include "ir/operations.h"
#include "ir/rewrite.h"
#include "ir/source_line.h"
#include "widen/lane_ops.h"
#include "widen/normalize.h"
#include "widen/warp_ops.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;

namespace {

std::string describe(const Instruction& instruction, std::string_view reason) {
  return fmt::format("{}: {}", ir::source_line(instruction), reason);
}

bool has_barrier(const Loop& loop) {
  return any_of(loop.blocks(),
                [](BasicBlock* block) { return any_of(*block, ir::is_syncthreads); });
}

std::optional<std::string> find_waiting_loop(Function& function) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  for (const Loop* loop : loops.getLoopsInPreorder()) {
    // Every thread of the block gets its turn in a loop with a barrier.
    if (has_barrier(*loop)) continue;
    if (const analysis::Wait wait = analysis::find_wait(*loop, dominators); wait.polls)
      return describe(*wait.access, "a loop waits for another thread");
  }
  return std::nullopt;
}

bool is_warp_collective(const Instruction& instruction) {
  return ir::has(instruction, ir::takes_mask);
}

bool may_share_lanes(Value* a, Value* b) {
  auto* first = dyn_cast<ConstantInt>(a);
  auto* second = dyn_cast<ConstantInt>(b);
  return a == b || (first && second && first->getValue().intersects(second->getValue()));
}

// The steps that threads at any of these steps can reach without going round a loop.
BitVector reachable_from(const analysis::Linearization& flow, BitVector steps) {
  for (int index = steps.find_first(); index >= 0; index = steps.find_next(index)) {
    const auto& step = flow.steps()[index];
    if (step.ends_loop) continue;
    for (BasicBlock* next : successors(step.block)) steps.set(flow.target_of(step.block, next));
  }
  return steps;
}

// Since Volta, lanes in different branches may meet in like operations with one mask.
std::optional<std::string> find_split_collective(Function& placed, const BlockTile& warp) {
  SmallVector<CallInst*> collectives;
  for (Instruction& instruction : instructions(placed)) {
    if (is_warp_collective(instruction)) collectives.push_back(cast<CallInst>(&instruction));
  }
  analysis::Shapes shapes = tile_shapes(placed, warp);
  const analysis::Linearization& flow = shapes.flow();
  for (CallInst* one : collectives) {
    const BitVector& waiting = flow.step_of(one->getParent()).waiting;
    if (waiting.none()) continue;
    BitVector only_others = reachable_from(flow, waiting);
    only_others.reset(
        reachable_from(flow, BitVector(waiting.size()).set(flow.index_of(one->getParent()))));
    for (CallInst* other : collectives) {
      if (only_others.test(flow.index_of(other->getParent())) &&
          one->getCalledFunction() == other->getCalledFunction() &&
          may_share_lanes(ir::member_mask(*one), ir::member_mask(*other)) &&
          !leaves_out_other_side(ir::member_mask(*one), one->getParent(), other->getParent(),
                                 flow.dominators())) {
        return describe(
            *one, "a warp operation meets lanes in another branch, at " + ir::source_line(*other));
      }
    }
  }
  return std::nullopt;
}

std::optional<std::string> find_split_collective(Function& function, const Dim3& block) {
  if (count_if(instructions(function), is_warp_collective) < 2) return std::nullopt;
  ValueToValueMapTy map;
  Function* placed = CloneFunction(&function, map);
  // Uniform, but not a number that could fold a branch away.
  Value* any_origin = ConstantExpr::getPtrToInt(placed, Type::getInt32Ty(function.getContext()));
  place_threads(*placed, {any_origin, any_origin, any_origin}, block, warp_tile(block), 0);
  auto obstacle = find_split_collective(*placed, warp_tile(block));
  placed->dropAllReferences();
  placed->removeDeadConstantUsers();
  placed->eraseFromParent();
  return obstacle;
}

bool is_lowered_by_vectorizer(const IntrinsicInst& call) {
  return !ir::is_nvvm_intrinsic(call) || ir::has(call, ir::special_register) ||
         ir::is_syncthreads(call) || ir::op_of(call) == ir::Op::sync_warp;
}

}  // namespace

std::optional<std::string> find_scheduling_obstacle(Function& function, const Dim3& block) {
  for (Instruction& instruction : instructions(function)) {
    auto* call = dyn_cast<CallBase>(&instruction);
    if (call && !(call->getCalledFunction() && call->getCalledFunction()->isDeclaration())) {
      return describe(instruction, "the kernel is recursive");
    }
    if (auto* local = dyn_cast<AllocaInst>(&instruction); local && !local->isStaticAlloca()) {
      return describe(instruction, "a local array's size is known only at run time");
    }
  }
  if (auto obstacle = find_waiting_loop(function)) return obstacle;
  return find_split_collective(function, block);
}

void yield_where_blocks_poll(Function& function) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  for (const Loop* loop : loops.getLoopsInPreorder()) {
    const analysis::Wait wait = analysis::find_wait(*loop, dominators);
    if (!wait.polls || ir::is_block_memory(wait.access->getOperand(0))) continue;
    IRBuilder<> builder(const_cast<Instruction*>(wait.access));
    ir::call_runtime(builder, abi::yield, builder.getVoidTy());
  }
}

std::optional<std::string> find_unsupported_operation(Function& function) {
  for (Instruction& instruction : instructions(function)) {
    auto* intrinsic = dyn_cast<IntrinsicInst>(&instruction);
    if (uses_vectors(instruction) || (intrinsic && !is_lowered_by_vectorizer(*intrinsic)) ||
        (instruction.isTerminator() && !isa<BranchInst, ReturnInst>(instruction))) {
      std::string name =
          intrinsic ? intrinsic->getCalledFunction()->getName().str() : instruction.getOpcodeName();
      return describe(instruction, fmt::format("'{}' has no vector form here", name));
    }
  }
  return std::nullopt;
}

}  // namespace lanewise::cpu
