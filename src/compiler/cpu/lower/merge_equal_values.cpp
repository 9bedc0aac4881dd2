#include "cpu/lower/merge_equal_values.h"

#include "ir/control_edits.h"

namespace lanewise::cpu {

using namespace llvm;
using namespace PatternMatch;

namespace {

bool are_equal_at(const Use& incoming, Value* value, const DominatorTree& dominators) {
  Value* partner = incoming.get();
  return value == partner || (any_of(value->users(), [&](User* test) {
           CmpPredicate predicate;
           if (!match(test, m_c_ICmp(predicate, m_Specific(value), m_Specific(partner))) ||
               !ICmpInst::isEquality(predicate)) {
             return false;
           }
           return any_of(test->users(), [&](User* user) {
             auto* branch = dyn_cast<BranchInst>(user);
             const unsigned side = predicate == ICmpInst::ICMP_EQ ? 0 : 1;
             return branch && dominators.dominates(
                                  {branch->getParent(), branch->getSuccessor(side)}, incoming);
           });
         }));
}

}  // namespace

void merge_equal_values(Function& function) {
  const DominatorTree dominators(function);
  for (BasicBlock& block : function) {
    for (PHINode& phi : make_early_inc_range(block.phis())) {
      if (!phi.getType()->isIntegerTy()) continue;
      const auto* common = find_if(phi.incoming_values(), [&](Value* value) {
        const auto* definition = dyn_cast<Instruction>(value);
        return definition && dominators.properlyDominates(definition->getParent(), &block) &&
               all_of(phi.incoming_values(), [&](const Use& incoming) {
                 return are_equal_at(incoming, value, dominators);
               });
      });
      if (common != phi.op_end()) ir::replace(phi, common->get());
    }
  }
}

}  // namespace lanewise::cpu
