#include "cpu/vectorize/prepare/carried_values.h"

#include <llvm/Analysis/Utils/Local.h>

#include "cpu/vectorize/prepare/placement.h"
#include "ir/block_memory.h"
#include "ir/control_edits.h"
#include "ir/operations.h"
#include "widen/lane_builder.h"
#include "widen/lane_ops.h"
#include "widen/warp_ops.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;
using analysis::Shapes;

namespace {

using BlockSet = SmallPtrSet<BasicBlock*, 8>;

// Where a use happens: for a phi, at the end of the block that the value comes from.
Instruction* site_of(const Use& use) {
  auto* phi = dyn_cast<PHINode>(use.getUser());
  return phi ? phi->getIncomingBlock(use)->getTerminator() : cast<Instruction>(use.getUser());
}

BlockSet split_at_barriers(Function& function) {
  BlockSet resumes;
  for (Instruction* instruction : to_vector(make_pointer_range(instructions(function)))) {
    if (!ir::is_syncthreads(*instruction)) continue;
    resumes.insert(instruction->getParent()->splitBasicBlock(instruction, "resume"));
    instruction->eraseFromParent();
  }
  return resumes;
}

// Turns `i = start; ...; i += step` into `start + progress`, where only the start differs between
// threads, so that the loop carries one uniform value and `i` stays an index that can be
// recomputed.
void split_induction(PHINode& phi, const Loop& loop, const Shapes& shapes) {
  auto* next = dyn_cast<Instruction>(phi.getIncomingValueForBlock(loop.getLoopLatch()));
  if (!next || !(next->getOpcode() == Instruction::Add || isa<GetElementPtrInst>(next)) ||
      count(next->operands(), &phi) != 1 || shapes.of(&phi).is_uniform() ||
      any_of(next->operands(),
             [&](Value* in) { return in != &phi && !shapes.of(in).is_uniform(); })) {
    return;
  }
  bool is_pointer = phi.getType()->isPointerTy();
  IRBuilder<> builder(&phi);
  PHINode* progress = builder.CreatePHI(is_pointer ? builder.getInt64Ty() : phi.getType(), 2);
  progress->addIncoming(Constant::getNullValue(progress->getType()), loop.getLoopPreheader());
  builder.SetInsertPoint(next);
  Value* step = is_pointer ? emitGEPOffset(&builder, phi.getDataLayout(), next, true)
                           : next->getOperand(next->getOperand(0) == &phi ? 1 : 0);
  progress->addIncoming(builder.CreateAdd(progress, step), loop.getLoopLatch());

  builder.SetInsertPoint(loop.getHeader()->getFirstInsertionPt());
  Value* start = phi.getIncomingValueForBlock(loop.getLoopPreheader());
  ir::replace(
      phi, is_pointer ? builder.CreatePtrAdd(start, progress) : builder.CreateAdd(start, progress));
}

void split_inductions(const Shapes& shapes, const BlockSet& resumes) {
  for (const Loop* loop : shapes.flow().loops().getLoopsInPreorder()) {
    if (none_of(resumes, [&](BasicBlock* resume) { return loop->contains(resume); })) continue;
    for (PHINode& phi : make_early_inc_range(loop->getHeader()->phis())) {
      split_induction(phi, *loop, shapes);
    }
  }
}

// Only scalars can be kept, so a struct, such as a compare-and-swap's result, leaves its block as
// its fields.
void pass_as_fields(Instruction& value) {
  Type* type = value.getType();
  if (!type->isAggregateType()) return;
  for (Use* use : to_vector(make_pointer_range(value.uses()))) {
    if (site_of(*use)->getParent() == value.getParent()) continue;
    IRBuilder<> at_home(&**value.getInsertionPointAfterDef());
    if (auto* part = dyn_cast<ExtractValueInst>(use->getUser())) {
      part->moveBefore(at_home.GetInsertPoint());
      pass_as_fields(*part);
      continue;
    }
    IRBuilder<> at_use(site_of(*use));
    Value* rebuilt = PoisonValue::get(type);
    for (unsigned index = 0; index < field_count(type); ++index) {
      auto* field = cast<Instruction>(at_home.CreateExtractValue(&value, index));
      rebuilt = at_use.CreateInsertValue(rebuilt, field, index);
      pass_as_fields(*field);
    }
    use->set(rebuilt);
  }
}

void pass_aggregates_as_fields(Function& function) {
  for (Instruction* value : to_vector(make_pointer_range(instructions(function)))) {
    pass_as_fields(*value);
  }
}

class Carrier {
 public:
  Carrier(Function& function, const BlockSet& resumes, unsigned slots, Shapes shapes)
      : function_(function), resumes_(resumes), slots_(slots), shapes_(std::move(shapes)) {}

  void recompute_indices() {
    for (Instruction* value : to_vector(make_pointer_range(instructions(function_)))) {
      if (is_recomputable(value)) recompute(*value);
    }
  }

  std::vector<LiveVariable> demote_live_values() {
    std::vector<std::pair<Instruction*, LiveVariable>> live;
    for (Instruction& value : instructions(function_)) {
      BlockSet crossed;
      for (const Use& use : value.uses()) crossed.insert_range(barriers_before(use));
      if (crossed.empty()) continue;
      const analysis::Shape shape = shapes_.of(&value);
      live.push_back({&value, {nullptr, crossed, shape.is_uniform(), shape.zeros}});
    }
    std::vector<LiveVariable> variables;
    for (auto& [value, variable] : live) {
      variable.variable = DemoteRegToStack(*value);
      variables.push_back(std::move(variable));
    }
    return variables;
  }

  CarriedValues run() {
    for (const auto& step : shapes_.flow().steps()) {
      if (step.ends_loop || !resumes_.contains(step.block)) continue;
      result_.resumes.push_back(step.block);
      for (const unsigned place : step.waiting.set_bits())
        result_.others = std::max(result_.others, fate_from(shapes_.flow().steps()[place].block));
    }
    recompute_indices();
    for (Instruction* value : to_vector(make_pointer_range(instructions(function_)))) {
      if (!is_recomputable(value)) keep(*value);
    }
    return result_;
  }

 private:
  CarriedValues::Others fate_from(BasicBlock* block) const {
    const auto is_resume = [&](BasicBlock* later) { return resumes_.contains(later); };
    return any_of(depth_first(block), is_resume) ? CarriedValues::Others::at_other_barriers
                                                 : CarriedValues::Others::returned;
  }

  // The barriers that may lie between a value and its use.
  BlockSet barriers_before(const Use& use) const {
    BasicBlock* home = cast<Instruction>(use.get())->getParent();
    BlockSet seen{home};
    BlockSet crossed;
    for (SmallVector<BasicBlock*> open{site_of(use)->getParent()}; !open.empty();) {
      BasicBlock* block = open.pop_back_val();
      if (!seen.insert(block).second) continue;
      if (resumes_.contains(block)) crossed.insert(block);
      append_range(open, predecessors(block));
    }
    return crossed;
  }

  SmallVector<Use*> uses_after_barriers(Instruction& value) const {
    SmallVector<Use*> uses;
    for (Use& use : value.uses()) {
      if (!barriers_before(use).empty()) uses.push_back(&use);
    }
    return uses;
  }

  // How many instructions give the value from indices and uniform values; `limit` if too many.
  unsigned recomputation_cost(Value* value) {
    constexpr unsigned limit = max_recomputation;
    auto* instruction = dyn_cast<Instruction>(value);
    if (!instruction) return 0;
    if (auto known = costs_.find(value); known != costs_.end()) return known->second;
    unsigned cost = 1;
    if (auto* call = dyn_cast<CallInst>(value); call && !isa<MinMaxIntrinsic>(value)) {
      bool reads_index = lane_op(call) || ir::has(*call, ir::special_register);
      cost = reads_index && call->arg_empty() ? 1 : limit;
    } else if (!value->getType()->isIntOrPtrTy() || isa<PHINode, FreezeInst>(value) ||
               instruction->mayReadOrWriteMemory() ||
               (shapes_.of(value).is_uniform() && !value->getType()->isPointerTy())) {
      cost = limit;
    } else {
      for (Value* operand : instruction->operands()) {
        if (is_recomputable(operand) || !shapes_.of(operand).is_uniform()) {
          cost += recomputation_cost(operand);
        }
      }
    }
    return costs_[value] = std::min(cost, limit);
  }

  bool is_recomputable(Value* value) {
    return isa<Instruction>(value) && recomputation_cost(value) < max_recomputation;
  }

  Value* copy_into(BasicBlock* block, Value* value) {
    if (!is_recomputable(value)) return value;
    if (Instruction* copy = copies_.lookup({block, value})) return copy;
    Instruction* copy = cast<Instruction>(value)->clone();
    for (Use& operand : copy->operands()) operand.set(copy_into(block, operand.get()));
    Instruction*& last = last_copies_[block];
    copy->insertBefore(last ? std::next(last->getIterator()) : block->getFirstInsertionPt());
    costs_[copy] = 1;
    return copies_[{block, value}] = last = copy;
  }

  void recompute(Instruction& value) {
    for (Use* use : uses_after_barriers(value))
      use->set(copy_into(site_of(*use)->getParent(), &value));
  }

  // One variable serves the whole block unless some threads can go round a loop, and give it a new
  // value, while others wait at a barrier.
  bool fits_one_variable(Instruction& value, ArrayRef<Use*> uses) const {
    if (!shapes_.of(&value).is_uniform()) return false;
    const analysis::Linearization& flow = shapes_.flow();
    const Loop* loop = flow.loops().getLoopFor(value.getParent());
    if (!loop) return true;
    unsigned end = flow.end_of(loop->getOutermostLoop());
    return all_of(uses, [&](Use* use) {
      return all_of(barriers_before(*use), [&](BasicBlock* resume) {
        return flow.step_of(resume).waiting.find_first_in(0, end + 1) < 0;
      });
    });
  }

  // The value that a loop's phi takes next, if that is kept too and only made once the phi's uses
  // are over. Then they can share memory, which saves a copy in each iteration.
  Instruction* successor_in_place(Instruction& value, ArrayRef<Use*> uses) const {
    const LoopInfo& loops = shapes_.flow().loops();
    if (!isa<PHINode>(value) || !loops.isLoopHeader(value.getParent())) return nullptr;
    const Loop* loop = loops.getLoopFor(value.getParent());
    auto* next =
        dyn_cast<Instruction>(cast<PHINode>(value).getIncomingValueForBlock(loop->getLoopLatch()));
    if (!next || loops.getLoopFor(next->getParent()) != loop ||
        next->getParent() == value.getParent() || shapes_.of(next).is_uniform() ||
        inherited_.contains(next) || uses_after_barriers(*next).empty()) {
      return nullptr;
    }
    const bool comes_last = all_of(uses, [&](Use* use) {
      const Instruction* site = site_of(*use);
      if (site->getParent() != next->getParent())
        return dominators_.dominates(site->getParent(), next->getParent());
      return !next->comesBefore(site);
    });
    return comes_last ? next : nullptr;
  }

  void keep(Instruction& value) {
    SmallVector<Use*> uses = uses_after_barriers(value);
    if (uses.empty()) return;
    IRBuilder<> builder(&**value.getInsertionPointAfterDef());
    Type* type = value.getType();
    Value* memory = nullptr;
    bool is_uniform = fits_one_variable(value, uses);
    if (is_uniform) {
      result_.uniforms.push_back({ir::emit_variable(builder, type), shapes_.of(&value).zeros});
      memory = result_.uniforms.back().variable;
    } else {
      if (type->isIntegerTy(1)) type = builder.getInt32Ty();
      std::uint64_t size = function_.getDataLayout().getTypeAllocSize(type);
      memory = inherited_.lookup(&value);
      if (!memory)
        memory = ir::allocate_block_memory(*function_.getParent(), size * slots_, "carried");
    }
    Value* stored = &value;
    if (Instruction* next = is_uniform ? nullptr : successor_in_place(value, uses);
        next && !is_recomputable(next)) {
      inherited_[next] = memory;
      BasicBlock* preheader =
          shapes_.flow().loops().getLoopFor(value.getParent())->getLoopPreheader();
      stored = cast<PHINode>(value).getIncomingValueForBlock(preheader);
      builder.SetInsertPoint(preheader->getTerminator());
    }
    auto address = [&]() -> Value* {
      if (is_uniform) return memory;
      Value* thread = builder.CreateZExt(emit_index(builder, LaneOp::thread), builder.getInt64Ty());
      return builder.CreateGEP(type, memory, thread);
    };
    builder.CreateStore(builder.CreateSExt(stored, type), address());
    for (Use* use : uses) {
      builder.SetInsertPoint(site_of(*use));
      Value* kept = builder.CreateLoad(type, address());
      use->set(type == value.getType() ? kept : builder.CreateIsNeg(kept));
    }
  }

  static constexpr unsigned max_recomputation = 32;

  Function& function_;
  const BlockSet& resumes_;
  unsigned slots_;
  Shapes shapes_;
  DominatorTree dominators_{function_};
  DenseMap<Value*, Value*> inherited_;  // memory, from the phi that the value replaces
  CarriedValues result_;
  DenseMap<Value*, unsigned> costs_;
  DenseMap<std::pair<BasicBlock*, Value*>, Instruction*> copies_;
  DenseMap<BasicBlock*, Instruction*> last_copies_;
};

}  // namespace

CarriedValues carry_values_across_barriers(Function& function, unsigned slots) {
  BlockSet resumes = split_at_barriers(function);
  if (resumes.empty()) return {};
  pass_aggregates_as_fields(function);
  split_inductions(block_shapes(function), resumes);
  return Carrier(function, resumes, slots, block_shapes(function)).run();
}

std::vector<LiveVariable> carry_values_in_variables(Function& function,
                                                    ArrayRef<BasicBlock*> starts,
                                                    const Dim3& block) {
  const BlockSet resumes(from_range, starts);
  pass_aggregates_as_fields(function);
  split_inductions(warp_shapes(function, block), resumes);
  Carrier carrier(function, resumes, 0, warp_shapes(function, block));
  carrier.recompute_indices();
  ir::remove_unused_values(function);
  return carrier.demote_live_values();
}

Value* with_known_zeros(IRBuilderBase& builder, Value* value, unsigned zeros) {
  auto* type = dyn_cast<IntegerType>(value->getType());
  if (!type || zeros == 0) return value;
  return builder.CreateAnd(value, APInt::getBitsSetFrom(type->getBitWidth(), zeros));
}

}  // namespace lanewise::cpu
