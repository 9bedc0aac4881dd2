#include "cpu/vectorize/prepare/split_runs.h"

#include "ir/control_edits.h"
#include "widen/assumptions.h"
#include "widen/hoist.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;
using namespace PatternMatch;
using analysis::Shapes;

namespace {

constexpr std::uint64_t shortest_run = 8;
constexpr int max_rounds = 4;

// The divisor, if the instruction is a division, or a shift or mask that stands for one.
Value* period_of(Instruction& instruction) {
  if (instruction.isIntDivRem()) return instruction.getOperand(1);
  const APInt* known = nullptr;
  auto constant = [&](const APInt& value) {
    return ConstantInt::get(instruction.getType(), value);
  };
  if (match(&instruction, m_Shr(m_Value(), m_APInt(known))))
    return constant(APInt(known->getBitWidth(), 1).shl(*known));
  if (!match(&instruction, m_And(m_Value(), m_APInt(known))) || known->isZero()) return nullptr;
  if (known->isMask()) return constant(*known + 1);
  return constant(APInt::getOneBitSet(known->getBitWidth(), known->countr_zero()));
}

bool is_remainder(Instruction& instruction) {
  return match(&instruction, m_IRem(m_Value(), m_Value())) ||
         match(&instruction, m_And(m_Value(), m_LowBitMask()));
}

bool divides_row(Instruction& instruction, const Shapes& shapes) {
  if (shapes.of(&instruction).x.step || !may_divide(instruction)) return false;
  Value* period = period_of(instruction);
  if (!shapes.of(period).x.is_uniform()) return false;
  const analysis::Stride stride = shapes.of(instruction.getOperand(0)).x;
  if (!stride.exact || *stride.step <= 0) return false;
  auto* known = dyn_cast<ConstantInt>(period);
  return !known || known->getLimitedValue() / *stride.step >= shortest_run;
}

// Replaces a division by its value in the leader's run. Returns whether a lane lies in that run,
// which the leader always does.
Value* rely_on_leader(IRBuilderBase& builder, Instruction& division) {
  Value* index = builder.CreateFreeze(division.getOperand(0));
  Value* period = period_of(division);
  if (!isa<Constant>(period)) period = builder.CreateFreeze(period);
  Type* type = index->getType();
  const unsigned bits = type->getIntegerBitWidth();
  const auto opcode = cast<BinaryOperator>(division).getOpcode();
  const bool is_signed = opcode == Instruction::SDiv || opcode == Instruction::SRem;

  Value* first = emit(builder, LaneOp::leader, type, index);
  Value* rest =
      builder.CreateBinOp(is_signed ? Instruction::SRem : Instruction::URem, first, period);
  Value* top =
      builder.getInt(is_signed ? APInt::getSignedMaxValue(bits) : APInt::getMaxValue(bits));
  Value* last = builder.CreateBinaryIntrinsic(Intrinsic::umin,
                                              builder.CreateAdd(period, builder.CreateNot(rest)),
                                              builder.CreateSub(top, first));
  Value* is_odd = builder.CreateIsNull(period);
  if (is_signed)
    is_odd = builder.CreateOr(is_odd, builder.CreateIsNeg(builder.CreateOr(first, period)));
  last = builder.CreateSelect(is_odd, Constant::getNullValue(type), last);

  Value* ahead = builder.CreateSub(index, first);
  Value* result =
      builder.CreateBinOp(opcode, first, division.isIntDivRem() ? period : division.getOperand(1));
  division.replaceAllUsesWith(is_remainder(division) ? builder.CreateAdd(result, ahead) : result);
  return builder.CreateICmpULE(ahead, last);
}

// Code with one way in and one way out, within one iteration of its loop.
struct Body {
  BasicBlock* start;
  SmallSetVector<BasicBlock*, 16> blocks;
  BasicBlock* next;
};

// Makes the loop's back edge, and the return, leave from blocks that hold nothing else.
void isolate_ends(Function& function) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  for (BasicBlock* block : to_vector(make_pointer_range(function))) {
    const Loop* loop = loops.getLoopFor(block);
    if (succ_empty(block) || (loop && loop->isLoopLatch(block)))
      block->splitBasicBlock(block->getTerminator());
  }
}

// The smallest body that holds all that a block dominates.
std::optional<Body> body_around(BasicBlock* block, const analysis::Linearization& flow) {
  const Loop* loop = flow.loops().getLoopFor(block);
  for (auto* node = flow.dominators()[block]; node; node = node->getIDom()) {
    Body body{node->getBlock(), {}, nullptr};
    if (loop && !loop->contains(body.start)) break;
    if (flow.loops().getLoopFor(body.start) != loop) continue;
    SmallVector<BasicBlock*> below;
    flow.dominators().getDescendants(body.start, below);
    for (BasicBlock* inner : below) {
      if (!succ_empty(inner) && (!loop || (loop->contains(inner) && !loop->isLoopLatch(inner))))
        body.blocks.insert(inner);
    }
    SmallPtrSet<BasicBlock*, 4> exits;
    for (BasicBlock* inner : body.blocks) exits.insert_range(successors(inner));
    exits.remove_if([&](BasicBlock* exit) { return body.blocks.contains(exit); });
    if (exits.size() != 1) continue;
    body.next = *exits.begin();
    // What the function returns must stay uniform.
    auto* result = dyn_cast_if_present<Instruction>(
        isa<ReturnInst>(body.next->getTerminator()) ? body.next->back().getOperand(0) : nullptr);
    if (result && body.blocks.contains(result->getParent())) break;
    return body;
  }
  return std::nullopt;
}

// Makes `do { if (in_run) body } while (!in_run)`, and returns the block that tests `in_run`.
BasicBlock* repeat_for_runs(Body body) {
  Function& function = *body.start->getParent();
  auto leaving = filter_to_vector(predecessors(body.next),
                                  [&](BasicBlock* from) { return body.blocks.contains(from); });
  BasicBlock* end = SplitBlockPredecessors(body.next, leaving, ".run");
  body.blocks.insert(end);
  BasicBlock* before = body.start;
  body.blocks.remove(before);
  body.blocks.insert(before->splitBasicBlock(before->getFirstNonPHIOrDbgOrAlloca()));
  auto empty_block_after = [](BasicBlock* block) { return block->splitBasicBlock(&block->back()); };
  BasicBlock* header = empty_block_after(before);
  BasicBlock* entrance = empty_block_after(header);  // so that no load seems safe at the header
  BasicBlock* join = empty_block_after(end);
  BasicBlock* after = empty_block_after(join);

  // A value that left the new loop would vary, so loop counters are computed ahead of it.
  const DominatorTree dominators(function);
  const Hoister hoister(before, dominators);
  SmallVector<Instruction*> results;
  for (BasicBlock* block : body.blocks) append_range(results, make_pointer_range(*block));
  erase_if(results, [&](Instruction* value) {
    return all_of(value->users(), [&](User* user) {
      return body.blocks.contains(cast<Instruction>(user)->getParent());
    });
  });
  for (Instruction* value : results) {
    if (hoister.can_hoist(value)) hoister.hoist(value);
  }
  for (Instruction* value : results) {
    if (value->getParent() != before) DemoteRegToStack(*value);
  }

  Value* in_run = ConstantInt::getTrue(function.getContext());
  ReplaceInstWithInst(header->getTerminator(), BranchInst::Create(entrance, join, in_run));
  ReplaceInstWithInst(join->getTerminator(), BranchInst::Create(after, header, in_run));
  ir::promote_variables(function);
  ir::close_loops(function);
  return header;
}

// Narrows the runs by each division that can be made at the header. Each may reveal others.
void narrow_runs(BasicBlock* header, const Tile& tile) {
  auto* test = cast<BranchInst>(header->getTerminator());
  for (int round = 0; round < max_rounds; ++round) {
    const Shapes shapes = tile_shapes(*header->getParent(), tile);
    const Loop* loop = shapes.flow().loops().getLoopFor(header);
    const Hoister hoister(header, shapes.flow().dominators());
    SmallVector<Instruction*> divisions;
    for (BasicBlock* block : drop_begin(loop->blocks())) {
      for (Instruction& instruction : *block) {
        if (divides_row(instruction, shapes) && hoister.can_hoist(&instruction))
          divisions.push_back(&instruction);
      }
    }
    if (divisions.empty()) return;
    IRBuilder<> builder(test);
    for (Instruction* division : divisions) {
      hoister.hoist(division);
      test->setCondition(
          builder.CreateAnd(rely_on_leader(builder, *division), test->getCondition()));
    }
    for (Instruction* division : divisions) division->eraseFromParent();
    cast<BranchInst>(loop->getLoopLatch()->getTerminator())->setCondition(test->getCondition());
  }
}

constexpr StringRef was_tried = "lanewise.tried";

Instruction* find_division(const Shapes& shapes) {
  for (const auto& step : shapes.flow().steps()) {
    if (step.ends_loop) continue;
    for (Instruction& instruction : *step.block) {
      if (divides_row(instruction, shapes) && !instruction.hasMetadata(was_tried))
        return &instruction;
    }
  }
  return nullptr;
}

}  // namespace

unsigned padded_run_length(Function& function) {
  for (const unsigned shift : {2, 3}) {
    for (Instruction& sum : instructions(function)) {
      Value* index = nullptr;
      if (match(&sum, m_c_Add(m_Value(index), m_Shr(m_Deferred(index), m_SpecificInt(shift)))) &&
          leads_to_address(sum)) {
        return 1U << shift;
      }
    }
  }
  return 0;
}

bool may_divide(Instruction& instruction) {
  return instruction.getType()->isIntegerTy() && period_of(instruction) &&
         leads_to_address(instruction);
}

bool has_runs(Function& function, const Tile& tile) {
  return tile.width > 1 && find_division(tile_shapes(function, tile));
}

void split_runs(Function& function, const Tile& tile) {
  constexpr int max_attempts = 6;
  isolate_ends(function);
  for (int attempt = 0; attempt < max_attempts; ++attempt) {
    const Shapes shapes = tile_shapes(function, tile);
    Instruction* division = find_division(shapes);
    if (!division) break;
    division->setMetadata(was_tried, MDNode::get(function.getContext(), {}));
    if (auto body = body_around(division->getParent(), shapes.flow()))
      narrow_runs(repeat_for_runs(std::move(*body)), tile);
  }
}

bool is_run_loop(const Loop& loop) {
  return any_of(*loop.getHeader(),
                [](const Instruction& candidate) { return lane_op(&candidate) == LaneOp::leader; });
}

}  // namespace lanewise::cpu
