#include "cuda/loops/unroll_matrix_loops.h"

#include <llvm/Transforms/Utils/LoopUtils.h>

#include "ir/operations.h"
#include "passes/pipeline.h"

namespace lanewise::cuda {
namespace {

using namespace llvm;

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

void unroll_matrix_loops(Module& module, TargetMachine& machine) {
  if (none_of(module, is_wmma)) return;
  for (Function& function : module) {
    if (!function.isDeclaration()) unroll(function, machine);
  }
}

}  // namespace lanewise::cuda
