#include "cpu/lower/limit_unrolling.h"

#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "analysis/loop_analyses.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;

constexpr double most_in_kernel = 20'000;
constexpr double most_in_loop = 200;

// A rough count of the instructions that it becomes. An access or an operation of the warp may take
// some for each lane.
double weight(const Instruction& instruction) {
  if (isa<LoadInst, StoreInst>(instruction)) {
    return isa<AllocaInst>(getUnderlyingObject(getLoadStorePointerOperand(&instruction))) ? 1 : 8;
  }
  return isa<CallInst>(instruction) && !isa<IntrinsicInst>(instruction) ? 8 : 1;
}

class Sizes {
 public:
  Sizes(const Function& kernel, const LoopInfo& loops, ScalarEvolution& evolution)
      : evolution_(evolution) {
    for (const BasicBlock& block : kernel) {
      for (const Instruction& instruction : block)
        own_[loops.getLoopFor(&block)] += weight(instruction);
    }
    in_all = add_up(nullptr, loops.getTopLevelLoops());
  }

  double in_all;
  SmallVector<Loop*> too_large;

 private:
  double add_up(const Loop* parent, const std::vector<Loop*>& children) {
    double size = own_.lookup(parent);
    for (Loop* child : children) size += unrolled(*child);
    return size;
  }

  // Without a pragma, LLVM keeps to a limit of its own.
  double unrolled(Loop& loop) {
    const double body = add_up(&loop, loop.getSubLoops());
    if (hasUnrollTransformation(&loop) != TM_ForcedByUser) return body;
    const unsigned tests = evolution_.getSmallConstantTripCount(&loop);
    const unsigned trips = loop.isRotatedForm() || tests == 0 ? tests : tests - 1;
    if (trips > 1 && trips * body > most_in_loop) too_large.push_back(&loop);
    return std::max(trips, 1U) * body;
  }

  ScalarEvolution& evolution_;
  DenseMap<const Loop*, double> own_;
};

}  // namespace

void limit_unrolling(Function& kernel) {
  auto [_, dominators, loops, no_library, library, assumptions, evolution] =
      analysis::LoopAnalyses{kernel};
  const Sizes sizes(kernel, loops, evolution);
  if (sizes.in_all <= most_in_kernel) return;
  for (Loop* loop : sizes.too_large) loop->setLoopAlreadyUnrolled();
}

}  // namespace lanewise::cpu
