#include "widen/unroll_over_arrays.h"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "widen/unroll_fully.h"

namespace lanewise::widen {

using namespace llvm;

namespace {

constexpr UnrollBudget budget{.loop = 3000, .function = 4000};
constexpr unsigned most_uncertain_trips = 8;

// Whether the value is a constant once the loops around it are unrolled.
bool follows_from_counters(Value* value, ScalarEvolution& evolution, unsigned depth = 0) {
  if (isa<Constant, AllocaInst>(value)) return true;
  if (isa<PHINode>(value) && evolution.isSCEVable(value->getType())) {
    const auto* counter = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(value));
    return counter && all_of(counter->operands(), IsaPred<SCEVConstant>) &&
           evolution.getSmallConstantMaxTripCount(counter->getLoop()) - 1 < budget.loop;
  }
  return depth < 8 && isa<BinaryOperator, CastInst, GetElementPtrInst>(value) &&
         all_of(
             cast<User>(value)->operands(),
             [&](Value* in) { return follows_from_counters(in, evolution, depth + 1); });
}

bool walks_array(Instruction& access, const Loop& loop, ScalarEvolution& evolution) {
  Value* pointer = getLoadStorePointerOperand(&access);
  if (!pointer || loop.isLoopInvariant(pointer)) return false;
  const Value* object = getUnderlyingObject(pointer);
  const auto* table = dyn_cast<GlobalVariable>(object);
  return (isa<AllocaInst>(object) || (table && table->isConstant())) &&
         follows_from_counters(pointer, evolution);
}

bool is_over_array(const Loop& loop, ScalarEvolution& evolution, unsigned trips) {
  if ((hasUnrollTransformation(&loop) & TM_Disable) != 0 ||
      (trips > most_uncertain_trips && evolution.getSmallConstantTripCount(&loop) == 0)) {
    return false;
  }
  return any_of(loop.blocks(), [&](BasicBlock* block) {
    return any_of(*block,
                  [&](Instruction& access) { return walks_array(access, loop, evolution); });
  });
}

}  // namespace

bool unroll_over_arrays(Function& kernel, std::size_t most_calls) {
  const auto is_wanted = [&](const Loop& loop, ScalarEvolution& evolution, unsigned trips) {
    std::size_t calls = 0;
    for (const BasicBlock* block : loop.blocks()) {
      calls += count_if(
          *block, [](auto& each) { return isa<CallInst>(each) && !isa<IntrinsicInst>(each); });
    }
    return calls * trips <= most_calls && is_over_array(loop, evolution, trips);
  };
  return unroll_fully(kernel, is_wanted, budget);
}

}  // namespace lanewise::widen
