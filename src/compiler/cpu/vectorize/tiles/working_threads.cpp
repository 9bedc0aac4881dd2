#include "cpu/vectorize/tiles/working_threads.h"

#include <llvm/Analysis/InstSimplifyFolder.h>

#include "ir/control_edits.h"
#include "ir/operations.h"
#include "widen/lane_ops.h"

namespace lanewise::cpu {

using namespace llvm;
using namespace PatternMatch;

namespace {

constexpr unsigned max_depth = 8;

// `index < bound`, or `<=`, where the index rises by one from thread to thread.
struct Guard {
  CmpInst::Predicate predicate;
  Value* index;
  Value* bound;

  bool operator==(const Guard&) const = default;
};

class Counter {
 public:
  Counter(IRBuilderBase& caller, const Region& region, unsigned axis, std::int64_t extent)
      : builder_(caller.getContext(), InstSimplifyFolder(region.thread->getDataLayout())),
        region_(region),
        axis_(axis),
        extent_(extent),
        shapes_(widen::block_shapes(*region.thread)) {
    builder_.restoreIP(caller.saveIP());
  }

  Value* run() {
    SmallVector<SmallVector<Guard>> cases;
    for (const auto& step : shapes_.flow().steps()) {
      if (step.ends_loop || !has_work(step)) continue;
      SmallVector<Guard> guards = guards_of(step.block);
      if (guards.empty()) return nullptr;
      if (!is_contained(cases, guards)) cases.push_back(std::move(guards));
    }
    Value* most = builder_.getInt32(1);
    for (const auto& guards : cases) {
      Value* least = builder_.getInt32(extent_);
      for (const Guard& guard : guards)
        least = builder_.CreateBinaryIntrinsic(Intrinsic::umin, least, count_passing(guard));
      most = builder_.CreateBinaryIntrinsic(Intrinsic::umax, most, least);
    }
    return most;
  }

 private:
  // What all threads do alike, the first can do for them.
  bool has_work(const analysis::Linearization::Step& step) const {
    return any_of(*step.block, [&](const Instruction& instruction) {
      const auto* store = dyn_cast<StoreInst>(&instruction);
      const bool is_alike =
          store && store->isSimple() && step.waiting.none() &&
          all_of(store->operands(), [&](const Value* in) { return shapes_.of(in).is_uniform(); });
      return instruction.mayHaveSideEffects() && !is_alike;
    });
  }

  SmallVector<Guard> guards_of(BasicBlock* block) const {
    SmallVector<Guard> guards;
    for (auto* node = shapes_.flow().dominators()[block]; node; node = node->getIDom()) {
      BasicBlock* before = node->getBlock()->getSinglePredecessor();
      auto* branch = before ? dyn_cast<BranchInst>(before->getTerminator()) : nullptr;
      if (branch && branch->isConditional())
        add_guards(guards, branch->getCondition(), branch->getSuccessor(0) == node->getBlock());
    }
    return guards;
  }

  void add_guards(SmallVector<Guard>& guards, Value* condition, bool holds) const {
    Value* a = nullptr;
    Value* b = nullptr;
    if (holds ? match(condition, m_LogicalAnd(m_Value(a), m_Value(b)))
              : match(condition, m_LogicalOr(m_Value(a), m_Value(b)))) {
      add_guards(guards, a, holds);
      add_guards(guards, b, holds);
    }
    auto* compare = dyn_cast<ICmpInst>(condition);
    if (!compare) return;
    Guard guard{holds ? compare->getPredicate() : compare->getInversePredicate(),
                compare->getOperand(0), compare->getOperand(1)};
    if (counts(guard.bound))
      guard = {CmpInst::getSwappedPredicate(guard.predicate), guard.bound, guard.index};
    if (guard.predicate == CmpInst::ICMP_EQ) guard.predicate = CmpInst::ICMP_ULE;
    if ((ICmpInst::isLT(guard.predicate) || ICmpInst::isLE(guard.predicate)) &&
        counts(guard.index) && is_known_to_caller(guard.bound)) {
      guards.push_back(guard);
    }
  }

  bool counts(Value* value, unsigned depth = 0) const {
    auto* instruction = dyn_cast<Instruction>(value);
    if (!instruction || depth > max_depth) return false;
    if (isa<ZExtInst, SExtInst>(value)) return counts(instruction->getOperand(0), depth + 1);
    Value* a = nullptr;
    Value* b = nullptr;
    if (!match(value, m_AddLike(m_Value(a), m_Value(b))))
      return widen::thread_axis(*instruction) == axis_;
    return is_known_to_caller(b) ? counts(a, depth + 1)
                                 : is_known_to_caller(a) && counts(b, depth + 1);
  }

  bool is_known_to_caller(const Value* value, unsigned depth = 0) const {
    const auto* instruction = dyn_cast<Instruction>(value);
    if (!instruction) return true;
    if (isa<CallInst>(value) && !isa<MinMaxIntrinsic>(value))
      return ir::op_of(*value) == ir::Op::block_index || ir::op_of(*value) == ir::Op::grid_size;
    return depth < max_depth && !instruction->mayReadFromMemory() &&
           isSafeToSpeculativelyExecute(instruction) &&
           all_of(
               instruction->operands(),
               [&](const Value* in) { return is_known_to_caller(in, depth + 1); });
  }

  Value* evaluate(Value* value, std::int64_t thread) {
    if (auto* parameter = dyn_cast<Argument>(value))
      return builder_.CreateFreeze(region_.arguments[parameter->getArgNo()]);
    auto* instruction = dyn_cast<Instruction>(value);
    if (!instruction) return value;
    if (widen::thread_axis(*instruction)) return builder_.getInt32(thread);
    auto operands = map_to_vector(instruction->operands(),
                                  [&](Value* operand) { return evaluate(operand, thread); });
    if (match(value, m_AddLike(m_Value(), m_Value())))
      return builder_.CreateAdd(operands[0], operands[1]);
    if (auto* cast = dyn_cast<CastInst>(value))
      return builder_.CreateCast(cast->getOpcode(), operands[0], value->getType());
    Instruction* copy = instruction->clone();
    for (auto [use, operand] : zip(copy->operands(), operands)) use.set(operand);
    copy->dropPoisonGeneratingAnnotations();
    return builder_.CreateFreeze(builder_.Insert(copy));
  }

  // All threads may pass if the index wraps among them.
  Value* count_passing(const Guard& guard) {
    Value* first = evaluate(guard.index, 0);
    Value* last = evaluate(guard.index, extent_ - 1);
    Value* bound = evaluate(guard.bound, 0);
    const auto number = [&](std::int64_t value) {
      return ConstantInt::get(first->getType(), value);
    };
    Value* rises = builder_.CreateAnd(
        builder_.CreateICmpEQ(builder_.CreateSub(last, first), number(extent_ - 1)),
        builder_.CreateICmp(guard.predicate, first, last));
    Value* count = builder_.CreateAdd(builder_.CreateSub(bound, first),
                                      number(ICmpInst::isLE(guard.predicate) ? 1 : 0));
    count = builder_.CreateSelect(builder_.CreateICmp(guard.predicate, first, bound),
                                  builder_.CreateTrunc(count, builder_.getInt32Ty()),
                                  builder_.getInt32(0));
    Value* ends_among_them = builder_.CreateAnd(
        rises, builder_.CreateNot(builder_.CreateICmp(guard.predicate, last, bound)));
    return builder_.CreateSelect(ends_among_them, count, builder_.getInt32(extent_));
  }

  IRBuilder<InstSimplifyFolder> builder_;
  const Region& region_;
  unsigned axis_;
  std::int64_t extent_;
  analysis::Shapes shapes_;
};

}  // namespace

Value* count_working_threads(IRBuilderBase& caller, const Region& region, unsigned axis,
                             std::int64_t extent) {
  ir::close_loops(*region.thread);
  return Counter(caller, region, axis, extent).run();
}

}  // namespace lanewise::cpu
