#include "cpu/vectorize/tiles/borders.h"

#include "ir/control_edits.h"

namespace lanewise::cpu {

using namespace llvm;
using namespace PatternMatch;

namespace {

bool follows_only_x(const Value* value, const Value* origin, unsigned depth = 0) {
  const auto* instruction = dyn_cast<Instruction>(value);
  if (!instruction) return isa<ConstantInt>(value) || value == origin;
  if (widen::thread_axis(*instruction) == 0U || widen::lane_op(value) == widen::LaneOp::column)
    return true;
  return depth < 8 && isa<BinaryOperator, CastInst, ICmpInst>(value) &&
         all_of(
             instruction->operands(),
             [&](const Value* in) { return follows_only_x(in, origin, depth + 1); });
}

// The terms that must all be `wanted` for the condition to be.
void add_terms(Value* condition, bool wanted, const analysis::Shapes& shapes,
               std::array<SmallVector<Value*>, 2>& by_uniformity) {
  Value* a = nullptr;
  Value* b = nullptr;
  const bool is_uniform = shapes.of(condition).is_uniform();
  if (is_uniform || !(wanted ? match(condition, m_LogicalAnd(m_Value(a), m_Value(b)))
                             : match(condition, m_LogicalOr(m_Value(a), m_Value(b))))) {
    return by_uniformity[is_uniform].push_back(condition);
  }
  add_terms(a, wanted, shapes, by_uniformity);
  add_terms(b, wanted, shapes, by_uniformity);
}

struct Split {
  BranchInst* branch;
  bool wanted;
  std::array<SmallVector<Value*>, 2> terms;  // those that vary, and the uniform ones

  // A later term may be poison where an earlier one decides.
  Value* join(bool is_uniform) const {
    IRBuilder<> builder(branch);
    const auto frozen =
        map_to_vector(terms[is_uniform], [&](Value* term) { return builder.CreateFreeze(term); });
    return wanted ? builder.CreateAnd(frozen) : builder.CreateOr(frozen);
  }

  void apply() const {
    Value* uniform = join(true);
    BasicBlock* first = branch->getParent();
    BasicBlock* second = first->splitBasicBlock(branch);
    BasicBlock* other = branch->getSuccessor(wanted ? 1 : 0);
    branch->setCondition(join(false));
    first->back().eraseFromParent();
    BranchInst::Create(wanted ? second : other, wanted ? other : second, uniform, first);
    for (PHINode& phi : other->phis()) phi.addIncoming(phi.getIncomingValueForBlock(second), first);
  }
};

}  // namespace

bool is_border_test(const Instruction& instruction, const Value* origin) {
  return isa<ICmpInst>(instruction) && follows_only_x(&instruction, origin);
}

void split_uniform_tests(Function& function, const widen::Tile& tile) {
  const analysis::Shapes shapes = widen::tile_shapes(function, tile);
  std::vector<Split> splits;
  for (BasicBlock& block : function) {
    auto* branch = dyn_cast<BranchInst>(block.getTerminator());
    if (!branch || !branch->isConditional() || shapes.flow().loops().getLoopFor(&block) ||
        branch->getSuccessor(0) == branch->getSuccessor(1))
      continue;
    for (const bool wanted : {true, false}) {
      Split split{branch, wanted};
      add_terms(branch->getCondition(), wanted, shapes, split.terms);
      if (none_of(split.terms, std::mem_fn(&SmallVector<Value*>::empty))) splits.push_back(split);
    }
  }
  for (const Split& split : splits) split.apply();
  ir::close_loops(function);
}

}  // namespace lanewise::cpu
