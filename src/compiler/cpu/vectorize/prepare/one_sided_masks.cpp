#include "cpu/vectorize/prepare/one_sided_masks.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;
using namespace PatternMatch;

// Follows one bit of a mask: that of a lane which takes the other side of the branch.
class OtherLanesBit {
 public:
  OtherLanesBit(Instruction& condition, bool own_side)
      : condition_(condition), own_side_(own_side) {}

  std::optional<bool> in(Value* mask, unsigned depth = 0) const {
    constexpr unsigned max_depth = 6;
    Value* a = nullptr;
    Value* b = nullptr;
    Value* choice = nullptr;
    if (match(mask, m_AllOnes())) return true;
    if (depth == max_depth) return std::nullopt;
    if (match(mask, m_Intrinsic<Intrinsic::nvvm_vote_ballot_sync>(m_Value(a), m_Value(choice)))) {
      const std::optional<bool> vote = truth(choice, !own_side_);
      return vote == false || match(a, m_AllOnes()) ? vote : std::nullopt;
    }
    if (match(mask, m_SExt(m_Value(choice)))) return truth(choice, own_side_);
    if (match(mask, m_Select(m_Value(choice), m_Value(a), m_Value(b)))) {
      const std::optional<bool> chosen = truth(choice, own_side_);
      return chosen ? in(*chosen ? a : b, depth + 1) : std::nullopt;
    }
    if (match(mask, m_And(m_Value(a), m_Value(b)))) {
      if (in(a, depth + 1) == false || in(b, depth + 1) == false) return false;
    } else if (match(mask, m_Xor(m_Value(a), m_Value(b)))) {
      const std::optional<bool> first = in(a, depth + 1);
      const std::optional<bool> second = in(b, depth + 1);
      if (first && second) return *first != *second;
    }
    return std::nullopt;
  }

 private:
  std::optional<bool> truth(Value* predicate, bool side) const {
    if (!predicate->getType()->isIntegerTy(1)) return std::nullopt;
    return isImpliedCondition(&condition_, predicate, condition_.getDataLayout(), side);
  }

  Instruction& condition_;
  bool own_side_;
};

}  // namespace

bool leaves_out_other_side(Value* mask, BasicBlock* own, BasicBlock* other,
                           const DominatorTree& dominators) {
  BasicBlock* fork = dominators.findNearestCommonDominator(own, other);
  auto* branch = dyn_cast<BranchInst>(fork->getTerminator());
  auto* condition =
      branch && branch->isConditional() ? dyn_cast<Instruction>(branch->getCondition()) : nullptr;
  const auto leads_to = [&](bool side, BasicBlock* block) {
    return dominators.dominates(BasicBlockEdge(fork, branch->getSuccessor(side ? 0 : 1)), block);
  };
  return condition && any_of(std::array{true, false}, [&](bool side) {
           return leads_to(side, own) && leads_to(!side, other) &&
                  OtherLanesBit(*condition, side).in(mask) == false;
         });
}

}  // namespace lanewise::cpu
