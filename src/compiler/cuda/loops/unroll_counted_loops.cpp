#include "cuda/loops/unroll_counted_loops.h"

#include <llvm/Transforms/Utils/LoopUtils.h>

#include "analysis/loop_analyses.h"
#include "ir/operations.h"
#include "passes/pipeline.h"
#include "widen/unroll_fully.h"

namespace lanewise::cuda {

using namespace llvm;

namespace {

bool only_reads_buffers(const BasicBlock& body) {
  return none_of(body, [](const Instruction& step) { return step.mayHaveSideEffects(); }) &&
         any_of(body, [](const Instruction& step) {
           const Value* pointer = getLoadStorePointerOperand(&step);
           return pointer && isa<Argument>(getUnderlyingObject(pointer));
         });
}

constexpr unsigned copies = 4;
constexpr unsigned max_operations = 8;

bool is_wmma(const Value& callee) { return ir::Wmma::of(callee).has_value(); }

// Empty unless the loop is worth unrolling.
SmallVector<CallInst*> matrix_operations(const Loop& loop) {
  if (loop.getNumBlocks() != 1 || hasUnrollTransformation(&loop) != TM_Unspecified) return {};
  SmallVector<CallInst*> calls;
  for (Instruction& instruction : *loop.getHeader()) {
    auto* call = dyn_cast<CallInst>(&instruction);
    if (call && is_wmma(*call->getCalledOperand())) {
      calls.push_back(call);
    } else if (call && call->isConvergent()) {
      return {};
    }
  }
  if (calls.size() > max_operations) return {};
  return calls;
}

void unroll(Function& function, TargetMachine& machine) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  bool found = false;
  for (Loop* loop : loops.getLoopsInPreorder()) {
    const auto calls = matrix_operations(*loop);
    if (calls.empty()) continue;
    found = true;
    addStringMetadataToLoop(loop, "llvm.loop.unroll.count", copies);
    for (CallInst* call : calls) call->setNotConvergent();
  }
  if (!found) return;
  passes::run_pipeline(function, passes::unroll_as_asked, &machine);
  for (Instruction& instruction : instructions(function)) {
    auto* call = dyn_cast<CallInst>(&instruction);
    if (call && is_wmma(*call->getCalledOperand())) call->setConvergent();
  }
  passes::run_pipeline(function, "combine", &machine);
}

}  // namespace

void unroll_counted_loops(llvm::Function& function) {
  constexpr unsigned max_iterations = 8;
  const auto is_short = [](auto&, auto&, unsigned count) { return count <= max_iterations; };
  if (widen::unroll_fully(function, is_short))
    passes::run_pipeline(function, passes::thread_passes);
}

void lengthen_counted_loops(Function& kernel) {
  constexpr std::size_t longest_body = 48;
  constexpr unsigned least_iterations = 16;
  analysis::LoopAnalyses analyses{kernel};
  bool found = false;
  for (Loop* loop : analyses.loops.getLoopsInPreorder()) {
    const BasicBlock& body = *loop->getHeader();
    if (loop->getNumBlocks() != 1 || body.size() > longest_body ||
        hasUnrollTransformation(loop) != TM_Unspecified || !only_reads_buffers(body)) {
      continue;
    }
    const unsigned count = analyses.evolution.getSmallConstantTripCount(loop);
    if (count < least_iterations) continue;
    addStringMetadataToLoop(loop, "llvm.loop.unroll.count",
                            count % 4 != 0 && count % 3 == 0 ? 3 : 4);
    found = true;
  }
  if (found) passes::run_pipeline(kernel, passes::unroll_as_asked);
}

void unroll_matrix_loops(Module& module, TargetMachine& machine) {
  if (none_of(module, is_wmma)) return;
  for (Function& function : module) {
    if (!function.isDeclaration()) unroll(function, machine);
  }
}

}  // namespace lanewise::cuda
