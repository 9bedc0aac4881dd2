#include "cpu/vectorize/prepare/regions.h"

#include "cpu/vectorize/prepare/carried_values.h"
#include "ir/block_memory.h"
#include "ir/control_edits.h"
#include "passes/pipeline.h"
#include "widen/lane_ops.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;

namespace {

// Region 0 starts the kernel, and region i + 1 follows barrier i.
//
// CUDA asks that all threads which have not returned reach the same barrier. Where that is proved,
// a region runs for every thread. Otherwise each thread records its next region, and the earliest
// region for which any thread waits runs next, so threads that took different barriers meet again.
class StateMachine {
 public:
  StateMachine(Function& thread, Function& block, unsigned slots)
      : thread_(thread), block_(block), carried_(carry_values_across_barriers(thread, slots)) {
    starts_.push_back(&thread.getEntryBlock());
    append_range(starts_, carried_.resumes);
    if (carried_.threads_may_part) {
      next_regions_ = ir::allocate_block_memory(*thread.getParent(), 4ULL * slots, "next_region");
    }
  }

  void emit(function_ref<void(IRBuilderBase&, const Region&)> run_region) {
    IRBuilder<> builder(new_block(block_));
    for (const auto& uniform : carried_.uniforms) {
      shared_values_.push_back(builder.CreateAlloca(uniform.variable->getAllocatedType()));
    }
    for (std::size_t index = 0; index < starts_.size(); ++index) {
      states_.push_back(new_block(block_));
      awaited_.push_back(builder.CreateAlloca(builder.getInt1Ty()));
      builder.CreateStore(builder.getFalse(), awaited_.back());
    }
    builder.CreateBr(states_.front());

    for (unsigned index = 0; index < starts_.size(); ++index) {
      builder.SetInsertPoint(states_[index]);
      builder.CreateStore(builder.getFalse(), awaited_[index]);
      SetVector<BasicBlock*> blocks = blocks_of(index);
      run_region(builder, extract(builder, index, blocks));
      go_on(builder, blocks);
    }
  }

 private:
  static BasicBlock* new_block(Function& function) {
    return BasicBlock::Create(function.getContext(), "", &function);
  }

  SetVector<BasicBlock*> blocks_of(unsigned index) const {
    SetVector<BasicBlock*> blocks;
    blocks.insert(starts_[index]);
    for (std::size_t next = 0; next < blocks.size(); ++next) {
      for (BasicBlock* successor : successors(blocks[next])) {
        if (!is_contained(starts_, successor)) blocks.insert(successor);
      }
    }
    return blocks;
  }

  void go_on(IRBuilderBase& builder, const SetVector<BasicBlock*>& blocks) {
    SmallVector<unsigned> candidates;
    for (unsigned index = 1; index < starts_.size(); ++index) {
      if (next_regions_ || blocks.contains(starts_[index]->getSinglePredecessor())) {
        candidates.push_back(index);
      }
    }
    bool may_return = next_regions_ || any_of(blocks, [](BasicBlock* b) { return succ_empty(b); });
    for (unsigned index : candidates) {
      if (!may_return && index == candidates.back()) {
        builder.CreateBr(states_[index]);
        return;
      }
      BasicBlock* otherwise = new_block(block_);
      builder.CreateCondBr(builder.CreateLoad(builder.getInt1Ty(), awaited_[index]), states_[index],
                           otherwise);
      builder.SetInsertPoint(otherwise);
    }
    builder.CreateRetVoid();
  }

  // The region's function takes the kernel's parameters, the flags of the regions, and for each
  // uniform value its variable and a copy of it, since tiles that have finished may have changed
  // it.
  Region extract(IRBuilderBase& caller, unsigned index, const SetVector<BasicBlock*>& blocks) {
    SmallVector<Value*> arguments(make_pointer_range(block_.args()));
    append_range(arguments, awaited_);
    for (AllocaInst* variable : shared_values_) {
      arguments.append({variable, caller.CreateLoad(variable->getAllocatedType(), variable)});
    }
    auto types = map_to_vector(arguments, [](Value* argument) { return argument->getType(); });
    types.append(3, caller.getInt32Ty());
    Function* function =
        Function::Create(FunctionType::get(caller.getInt1Ty(), types, false),
                         GlobalValue::InternalLinkage, "region", thread_.getParent());
    IRBuilder<> builder(new_block(*function));
    ValueToValueMapTy map;
    for (auto [parameter, copy] : zip_first(thread_.args(), function->args())) {
      AttrBuilder facts(function->getContext(), parameter.getAttributes());
      copy.addAttrs(facts);
      map[&parameter] = &copy;
    }
    for (BasicBlock* block : blocks) map[block] = CloneBasicBlock(block, map, "", function);
    for (const auto& uniform : carried_.uniforms) {
      if (Value* copy = map.lookup(uniform.variable)) cast<Instruction>(copy)->eraseFromParent();
      map[uniform.variable] = builder.CreateAlloca(uniform.variable->getAllocatedType());
    }
    builder.CreateBr(cast<BasicBlock>(map[starts_[index]]));
    BasicBlock* exit = new_block(*function);
    ReturnInst::Create(function->getContext(), builder.getTrue(), exit);
    for (BasicBlock* block : blocks) connect(*block, map, blocks, exit);
    bind_uniform_values(*function, map);
    // Later passes expect a return even in a region that never ends.
    if (pred_empty(exit)) {
      ReplaceInstWithInst(
          function->front().getTerminator(),
          BranchInst::Create(function->front().getSingleSuccessor(), exit, builder.getTrue()));
    }
    if (next_regions_ && index != 0) skip_other_threads(*function, index);
    ir::promote_variables(*function);
    for (BasicBlock& block : make_early_inc_range(*function)) MergeBlockIntoPredecessor(&block);
    // Starting at a barrier can give a loop around it two ways in.
    passes::run_pipeline(*function, "dce,fix-irreducible");
    return {function, arguments};
  }

  Value* own_next_region(IRBuilderBase& builder) const {
    Value* thread = builder.CreateZExt(emit_index(builder, LaneOp::thread), builder.getInt64Ty());
    return builder.CreateGEP(builder.getInt32Ty(), next_regions_, thread);
  }

  // Points a block's copy at the other copies, and sends it to `exit` at a barrier or a return.
  void connect(BasicBlock& original, ValueToValueMapTy& map, const SetVector<BasicBlock*>& blocks,
               BasicBlock* exit) {
    auto* copy = cast<BasicBlock>(map[&original]);
    for (PHINode& phi : copy->phis()) {
      phi.removeIncomingValueIf(
          [&](unsigned in) { return !blocks.contains(phi.getIncomingBlock(in)); });
    }
    for (Instruction& instruction : *copy)
      RemapInstruction(&instruction, map, RF_NoModuleLevelChanges | RF_IgnoreMissingLocals);

    auto* barrier = find(starts_, original.getSingleSuccessor());
    if (barrier == starts_.end() && !succ_empty(&original)) return;
    copy->getTerminator()->eraseFromParent();
    IRBuilder<> builder(copy);
    unsigned next = barrier - starts_.begin();
    if (barrier != starts_.end()) {
      builder.CreateStore(builder.getTrue(), exit->getParent()->getArg(thread_.arg_size() + next));
    }
    if (next_regions_) builder.CreateStore(builder.getInt32(next), own_next_region(builder));
    builder.CreateBr(exit);
  }

  void bind_uniform_values(Function& function, ValueToValueMapTy& map) {
    Argument* parameter = function.getArg(thread_.arg_size() + starts_.size());
    for (const auto& uniform : carried_.uniforms) {
      Value* shared = parameter++;
      Value* value = parameter++;
      Value* own = map[uniform.variable];
      for (User* user : to_vector(own->users())) {
        if (auto* store = dyn_cast<StoreInst>(user))
          IRBuilder<>(store).CreateStore(store->getValueOperand(), shared);
      }
      IRBuilder<> builder(function.getEntryBlock().getTerminator());
      if (auto* type = dyn_cast<IntegerType>(value->getType()); type && uniform.zeros != 0) {
        // This changes nothing, but keeps the value's alignment in sight.
        value = builder.CreateAnd(value, APInt::getBitsSetFrom(type->getBitWidth(), uniform.zeros));
      }
      builder.CreateStore(value, own);
    }
  }

  void skip_other_threads(Function& function, unsigned index) const {
    Instruction* start = function.getEntryBlock().getTerminator();
    IRBuilder<> builder(start);
    Value* next = builder.CreateLoad(builder.getInt32Ty(), own_next_region(builder));
    Value* is_due = builder.CreateICmpEQ(next, builder.getInt32(index));
    ir::return_unless(cpu::emit(builder, LaneOp::likely, is_due->getType(), is_due), start);
  }

  Function& thread_;
  Function& block_;
  CarriedValues carried_;
  SmallVector<BasicBlock*> starts_;
  Value* next_regions_ = nullptr;  // for each thread, if they may part
  SmallVector<BasicBlock*> states_;
  SmallVector<AllocaInst*> awaited_;
  SmallVector<AllocaInst*> shared_values_;
};

}  // namespace

void run_regions(Function& thread, Function& block, unsigned slots,
                 function_ref<void(IRBuilderBase&, const Region&)> run_region) {
  StateMachine(thread, block, slots).emit(run_region);
}

}  // namespace lanewise::cpu
