#include "widen/speculate.h"

#include <llvm/Analysis/InstSimplifyFolder.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/ProfDataUtils.h>

#include "ir/control_edits.h"
#include "widen/hoist.h"
#include "widen/lane_ops.h"

namespace lanewise::widen {

using namespace llvm;
using analysis::Shapes;

namespace {

// The code that one checkpoint guards: what its block dominates, within its loop if it has one.
class Scope {
 public:
  Scope(BasicBlock* checkpoint, const Tile& tile, AssumptionFinder find)
      : checkpoint_(checkpoint), tile_(tile), find_(find) {}

  // Applies assumptions until no more are found, since each may open the way for others.
  // `prepare` runs before the first, and must end the checkpoint in a branch on `true`.
  bool speculate(function_ref<void(const Loop*)> prepare) {
    bool prepared = false;
    constexpr int max_rounds = 6;
    for (int round = 0; round < max_rounds; ++round) {
      Shapes shapes = tile_shapes(*checkpoint_->getParent(), tile_);
      shapes_ = &shapes;
      loop_ = shapes.flow().loops().getLoopFor(checkpoint_);
      if (!visit_assumptions(prepared)) break;
      if (!prepared) prepare(loop_);
      prepared = true;
    }
    return prepared;
  }

 private:
  // Returns whether there are any.
  bool visit_assumptions(bool apply) {
    bool found = false;
    SmallVector<Instruction*> replaced;
    for (const auto& step : shapes_->flow().steps()) {
      if (step.ends_loop || (loop_ && !loop_->contains(step.block)) ||
          !shapes_->flow().dominators().properlyDominates(checkpoint_, step.block))
        continue;
      for (Instruction* instruction : to_vector(make_pointer_range(*step.block))) {
        auto assumption = find_(*instruction, *shapes_);
        if (!assumption ||
            !all_of(assumption->inputs, [&](Value* in) { return hoister().can_hoist(in); }))
          continue;
        if (!apply) return true;
        instruction->replaceAllUsesWith(rely_on(*assumption));
        replaced.push_back(instruction);
        found = true;
      }
    }
    // Only now, so that no new instruction takes an old one's address and with it its shape.
    for (Instruction* instruction : replaced) instruction->eraseFromParent();
    return found;
  }

  Hoister hoister() const { return {checkpoint_, shapes_->flow().dominators()}; }

  Value* rely_on(const Assumption& assumption) {
    for (Value* input : assumption.inputs) hoister().hoist(input);
    auto* branch = cast<BranchInst>(checkpoint_->getTerminator());
    IRBuilder<InstSimplifyFolder> builder(branch->getContext(),
                                          InstSimplifyFolder(branch->getDataLayout()));
    builder.SetInsertPoint(branch);
    auto [holds, replacement] = assumption.emit(builder);
    holds = emit(builder, LaneOp::all, builder.getInt1Ty(), holds);
    branch->setCondition(builder.CreateAnd(branch->getCondition(), holds));
    return replacement;
  }

  BasicBlock* checkpoint_;
  const Tile& tile_;
  AssumptionFinder find_;
  const Shapes* shapes_ = nullptr;
  const Loop* loop_ = nullptr;
};

void add_way_out(BasicBlock* checkpoint, BasicBlock* fallback) {
  IRBuilder<> builder(checkpoint->getTerminator());
  builder.CreateCondBr(builder.getTrue(), checkpoint->getSingleSuccessor(), fallback,
                       MDBuilder(builder.getContext()).createLikelyBranchWeights());
  checkpoint->back().eraseFromParent();
}

// Gives the return a block of its own, with a phi for the result.
PHINode* return_whether_ran(Function& function) {
  auto* done = cast<ReturnInst>(
      find_if(function, [](BasicBlock& block) { return succ_empty(&block); })->getTerminator());
  BasicBlock* finished = done->getParent();
  finished->splitBasicBlock(done);
  IRBuilder<> builder(done);
  PHINode* ran = builder.CreatePHI(builder.getInt1Ty(), 2);
  ran->addIncoming(builder.getTrue(), finished);
  done->setOperand(0, ran);
  return ran;
}

// An index may depend on a load, such as of a table of offsets, that cannot run ahead of a test of
// the bounds. Returns the next block with such a load, if the whole tile comes there from `block`
// or not at all, and has done nothing yet.
BasicBlock* load_behind_guards(BasicBlock& block, const Tile& tile) {
  const auto loads_index = [](const Instruction& load) {
    return isa<LoadInst>(load) && leads_to_address(load);
  };
  if (none_of(instructions(*block.getParent()), loads_index)) return nullptr;
  const Shapes shapes = tile_shapes(*block.getParent(), tile);
  const auto loads_uniform_index = [&](const Instruction& load) {
    return loads_index(load) && shapes.of(&load).x.is_uniform();
  };
  for (BasicBlock* last = &block;;) {
    if (any_of(*last, std::mem_fn(&Instruction::mayHaveSideEffects)) ||
        shapes.flow().step_of(last).diverges) {
      return nullptr;
    }
    const auto inner = filter_to_vector(
        successors(last), [](BasicBlock* next) { return next->getSinglePredecessor(); });
    if (inner.size() != 1) return nullptr;
    last = inner.front();
    if (any_of(*last, loads_uniform_index)) return last;
  }
}

// Copies the loop, and lets the original's header leave for the copy with the iteration's values.
void add_plain_copy(const Loop& loop) {
  BasicBlock* header = loop.getHeader();
  Function* function = header->getParent();
  ValueToValueMapTy map;
  SmallVector<BasicBlock*> copies;
  for (BasicBlock* block : loop.blocks()) {
    copies.push_back(CloneBasicBlock(block, map, ".plain", function));
    map[block] = copies.back();
  }
  remapInstructionsInBlocks(copies, map);

  SmallVector<Loop::Edge> exits;
  loop.getExitEdges(exits);
  for (auto [from, to] : exits) {
    for (PHINode& phi : to->phis()) {
      Value* value = phi.getIncomingValueForBlock(from);
      Value* copy = map.lookup(value);
      phi.addIncoming(copy ? copy : value, cast<BasicBlock>(map[from]));
    }
  }
  for (PHINode& phi : header->phis()) {
    auto* copy = cast<PHINode>(map[&phi]);
    int entry = copy->getBasicBlockIndex(loop.getLoopPreheader());
    copy->setIncomingBlock(entry, header);
    copy->setIncomingValue(entry, &phi);
  }
  add_way_out(header, cast<BasicBlock>(map[header]));
  ir::close_loops(*function);
}

}  // namespace

bool speculate_on_entry(Function& function, const Tile& tile, AssumptionFinder find,
                        int most_checkpoints) {
  PHINode* ran = nullptr;
  BasicBlock* checkpoint = &function.getEntryBlock();
  for (int count = 1; checkpoint; ++count) {
    BasicBlock* rest = checkpoint->splitBasicBlock(checkpoint->getFirstNonPHIIt());
    Scope(checkpoint, tile, find).speculate([&](const Loop*) {
      if (!ran) ran = return_whether_ran(function);
      ran->addIncoming(ConstantInt::getFalse(function.getContext()), checkpoint);
      add_way_out(checkpoint, ran->getParent());
    });
    checkpoint = count < most_checkpoints ? load_behind_guards(*rest, tile) : nullptr;
  }
  return ran != nullptr;
}

bool speculate_in_loops(Function& function, const Tile& tile, AssumptionFinder find,
                        function_ref<bool(const Instruction&)> is_pinned) {
  constexpr std::size_t max_copied_instructions = 1500;
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  SmallVector<BasicBlock*> headers;
  for (const Loop* loop : loops.getLoopsInPreorder()) {
    std::size_t size = 0;
    bool pinned = false;
    for (const BasicBlock* block : loop->blocks()) {
      size += block->size();
      pinned |= is_pinned && any_of(*block, is_pinned);
    }
    if (!pinned && size <= max_copied_instructions) headers.push_back(loop->getHeader());
  }
  bool speculates = false;
  for (BasicBlock* header : headers) {
    header->splitBasicBlock(header->getFirstNonPHIIt());
    speculates |=
        Scope(header, tile, find).speculate([](const Loop* loop) { add_plain_copy(*loop); });
  }
  return speculates;
}

bool is_rare_edge(const BasicBlock& from, const BasicBlock& to) {
  SmallVector<std::uint32_t> weights;
  if (!extractBranchWeights(*from.getTerminator(), weights) || weights.size() != 2) return false;
  const unsigned side = from.getTerminator()->getSuccessor(0) == &to ? 0 : 1;
  return weights[side] <= weights[1 - side] / 1000;
}

SmallVector<BasicBlock*> expected_blocks(const analysis::Linearization& flow) {
  SmallVector<BasicBlock*> expected;
  SmallPtrSet<const BasicBlock*, 32> reached{flow.steps().front().block};
  for (const auto& step : flow.steps()) {
    if (step.ends_loop || !reached.contains(step.block)) continue;
    expected.push_back(step.block);
    for (const BasicBlock* next : successors(step.block)) {
      if (!is_rare_edge(*step.block, *next)) reached.insert(next);
    }
  }
  return expected;
}

}  // namespace lanewise::widen
