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
// have returned, a region runs for every thread. Otherwise each thread records whether it has. Only
// at the barriers of reorder_grid_stride_loops do threads wait in different places. Each then
// records its next region, and the earliest for which any waits runs next.
class StateMachine {
  using enum CarriedValues::Others;

 public:
  StateMachine(Function& thread, Function& block, unsigned slots)
      : thread_(thread), block_(block), carried_(carry_values_across_barriers(thread, slots)) {
    starts_.push_back(&thread.getEntryBlock());
    append_range(starts_, carried_.resumes);
    if (carried_.others != there_too) {
      number_type_ = IntegerType::get(thread.getContext(), starts_.size() <= UINT8_MAX ? 8 : 32);
      next_regions_ = ir::allocate_block_memory(
          *thread.getParent(), std::uint64_t{slots} * number_type_->getBitWidth() / 8,
          "next_region");
    }
  }

  void emit(function_ref<void(IRBuilderBase&, const Region&)> run_region) {
    IRBuilder<> builder(new_block(block_));
    for (const auto& uniform : carried_.uniforms) {
      shared_values_.push_back(builder.CreateAlloca(uniform.variable->getAllocatedType()));
    }
    for (std::size_t index = 0; index < starts_.size(); ++index) {
      states_.push_back(new_block(block_));
      awaited_.push_back(builder.CreateAlloca(builder.getInt32Ty()));
      builder.CreateStore(builder.getInt32(0), awaited_.back());
    }
    builder.CreateBr(states_.front());

    for (unsigned index = 0; index < starts_.size(); ++index) {
      builder.SetInsertPoint(states_[index]);
      Value* end = builder.CreateLoad(builder.getInt32Ty(), awaited_[index]);
      builder.CreateStore(builder.getInt32(0), awaited_[index]);
      BitVector followers(starts_.size() + 1, carried_.others == at_other_barriers);
      Region region = extract(builder, index, end, followers);
      if (next_regions_ && index != 0) region.end = end;
      run_region(builder, region);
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
      Value* end = builder.CreateLoad(builder.getInt32Ty(), awaited_[index]);
      builder.CreateCondBr(builder.CreateIsNotNull(end), states_[index], otherwise);
      builder.SetInsertPoint(otherwise);
    }
    builder.CreateRetVoid();
  }

  // The region's function takes the kernel's parameters, the flags of the regions and what its own
  // was, and for each uniform value its variable and a copy of it, since tiles that have finished
  // may have changed it.
  Region extract(IRBuilderBase& caller, unsigned index, Value* end, BitVector& followers) {
    SmallVector<Value*> arguments(make_pointer_range(block_.args()));
    append_range(arguments, awaited_);
    arguments.push_back(end);
    for (AllocaInst* variable : shared_values_) {
      arguments.append({variable, caller.CreateLoad(variable->getAllocatedType(), variable)});
    }
    const auto variables =
        map_to_vector(carried_.uniforms, std::mem_fn(&CarriedValues::Uniform::variable));
    RegionCopy copy(thread_, starts_, index, arguments, variables);
    for (const auto [branch, next] : copy.exits()) followers.set(next);
    const auto flag = [&](unsigned region) {
      return copy.function().getArg(thread_.arg_size() + region);
    };
    const bool may_thin_out = index == 0 || followers.back();
    for (const auto [branch, next] : copy.exits()) {
      IRBuilder<> builder(branch);
      if (next != starts_.size()) {
        Value* next_end = next_regions_ ? flag(starts_.size()) : cast<Value>(builder.getInt32(1));
        if (next_regions_ && may_thin_out) {
          next_end =
              builder.CreateBinaryIntrinsic(Intrinsic::umax, emit_index(builder, LaneOp::past_tile),
                                            builder.CreateLoad(next_end->getType(), flag(next)));
        }
        builder.CreateStore(next_end, flag(next));
      }
      if (next_regions_ && must_record(index, next, followers))
        builder.CreateStore(number_of(next), own_next_region(builder));
    }
    bind_uniform_values(copy);
    const Region region = copy.finish();
    if (next_regions_ && index != 0) skip_other_threads(*region.thread, index);
    return region;
  }

  // What a thread records while it waits for that region.
  Constant* number_of(unsigned region) const {
    return ConstantInt::get(number_type_,
                            carried_.others == returned ? region != starts_.size() : region);
  }

  bool must_record(unsigned from, unsigned to, const BitVector& followers) const {
    if (from == 0) return true;
    if (to != starts_.size()) return number_of(from) != number_of(to);
    // A thread that returns may keep its number if no region that asks for it runs again.
    return carried_.others == returned ? followers.count() > 1
                                       : loops_.getLoopFor(starts_[from]) != nullptr;
  }

  Value* own_next_region(IRBuilderBase& builder) const {
    Value* thread = builder.CreateZExt(emit_index(builder, LaneOp::thread), builder.getInt64Ty());
    return builder.CreateGEP(number_type_, next_regions_, thread);
  }

  void bind_uniform_values(const RegionCopy& copy) {
    Argument* parameter = copy.function().getArg(thread_.arg_size() + starts_.size() + 1);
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
    Value* next = builder.CreateLoad(number_type_, own_next_region(builder));
    Value* is_due = builder.CreateICmpEQ(next, number_of(index));
    ir::return_unless(cpu::emit(builder, LaneOp::likely, is_due->getType(), is_due), start);
  }

  Function& thread_;
  Function& block_;
  CarriedValues carried_;
  LoopInfo loops_{DominatorTree(thread_)};
  SmallVector<BasicBlock*> starts_;
  Value* next_regions_ = nullptr;  // for each thread, if they may part
  IntegerType* number_type_ = nullptr;
  SmallVector<BasicBlock*> states_;
  // For each region, 0 if no thread waits for it. If threads may part, where along x those end.
  SmallVector<AllocaInst*> awaited_;
  SmallVector<AllocaInst*> shared_values_;
};

}  // namespace

void run_regions(Function& thread, Function& block, unsigned slots,
                 function_ref<void(IRBuilderBase&, const Region&)> run_region) {
  StateMachine(thread, block, slots).emit(run_region);
}

}  // namespace lanewise::cpu
