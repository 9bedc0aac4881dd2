#include "cpu/vectorize/prepare/regions.h"

#include "cpu/vectorize/prepare/carried_values.h"
#include "ir/block_memory.h"
#include "ir/control_edits.h"
#include "widen/lane_ops.h"

namespace lanewise::cpu {

using namespace widen;
using namespace llvm;

namespace {

// Region 0 starts the kernel, and region i + 1 follows barrier i.
//
// It has been proved that all threads which have not returned reach the same barrier. If none can
// have returned, a region runs for every thread. Otherwise each thread records its next region. The
// earliest region for which any waits runs next, which is all that the barriers of
// reorder_grid_stride_loops need.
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
      BitVector followers(starts_.size() + 1, next_regions_ != nullptr);
      run_region(builder, extract(builder, index, followers));
      go_on(builder, followers);
    }
  }

 private:
  static BasicBlock* new_block(Function& function) {
    return BasicBlock::Create(function.getContext(), "", &function);
  }

  // `followers` has the regions that may come next, and last the return.
  void go_on(IRBuilderBase& builder, const BitVector& followers) {
    for (unsigned index = 1; index < starts_.size(); ++index) {
      if (!followers[index]) continue;
      if (int(index) == followers.find_last()) {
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
  Region extract(IRBuilderBase& caller, unsigned index, BitVector& followers) {
    SmallVector<Value*> arguments(make_pointer_range(block_.args()));
    append_range(arguments, awaited_);
    for (AllocaInst* variable : shared_values_) {
      arguments.append({variable, caller.CreateLoad(variable->getAllocatedType(), variable)});
    }
    const auto variables =
        map_to_vector(carried_.uniforms, std::mem_fn(&CarriedValues::Uniform::variable));
    RegionCopy copy(thread_, starts_, index, arguments, variables);
    for (const auto [branch, next] : copy.exits()) {
      followers.set(next);
      IRBuilder<> builder(branch);
      if (next < starts_.size())
        builder.CreateStore(builder.getTrue(), copy.function().getArg(thread_.arg_size() + next));
      if (next_regions_) builder.CreateStore(builder.getInt32(next), own_next_region(builder));
    }
    bind_uniform_values(copy);
    const Region region = copy.finish();
    if (next_regions_ && index != 0) skip_other_threads(*region.thread, index);
    return region;
  }

  Value* own_next_region(IRBuilderBase& builder) const {
    Value* thread = builder.CreateZExt(emit_index(builder, LaneOp::thread), builder.getInt64Ty());
    return builder.CreateGEP(builder.getInt32Ty(), next_regions_, thread);
  }

  void bind_uniform_values(const RegionCopy& copy) {
    Argument* parameter = copy.function().getArg(thread_.arg_size() + starts_.size());
    for (const auto& uniform : carried_.uniforms) {
      Value* shared = parameter++;
      Value* value = parameter++;
      Value* own = copy.own(uniform.variable);
      for (User* user : to_vector(own->users())) {
        if (auto* store = dyn_cast<StoreInst>(user))
          IRBuilder<>(store).CreateStore(store->getValueOperand(), shared);
      }
      IRBuilder<> builder(copy.entry());
      builder.CreateStore(with_known_zeros(builder, value, uniform.zeros), own);
    }
  }

  void skip_other_threads(Function& function, unsigned index) const {
    Instruction* start = &function.front().front();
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
