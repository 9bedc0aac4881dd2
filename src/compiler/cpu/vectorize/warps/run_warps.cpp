#include "cpu/vectorize/warps/run_warps.h"

#include "cpu/vectorize/emit/deferred_atomics.h"
#include "cpu/vectorize/prepare/placement.h"
#include "cpu/vectorize/tiles/emit_region.h"
#include "cpu/vectorize/warps/warp_regions.h"
#include "ir/control_edits.h"
#include "ir/rewrite.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;
using abi::warp_size;

// Emits the block's function: a loop that asks the scheduler for a region, and runs it.
class Dispatcher : IRBuilder<> {
 public:
  Dispatcher(Function& thread, const Cuts& cuts, Function& block, VectorJob& job, unsigned slots)
      : IRBuilder(block.getContext()),
        block_(block),
        job_(job),
        slots_(slots),
        warps_(divideCeil(job.facts.block.volume(), warp_size)),
        requests_(cuts.requests),
        regions_(thread, cuts, job.facts.block, slots) {}

  SmallVector<CallInst*> emit() {
    BasicBlock* entry = new_block();
    BasicBlock* start = new_block();
    BasicBlock* ask = new_block();
    BasicBlock* done = new_block();
    BranchInst::Create(start, entry);
    ReturnInst::Create(getContext(), done);
    SetInsertPoint(ask);
    SwitchInst* choice = CreateSwitch(ask_scheduler(), done);

    SetInsertPoint(BranchInst::Create(ask, start));
    start_block();
    for (unsigned index = 1; index < regions_.size(); ++index) {
      BasicBlock* turn = new_block();
      choice->addCase(getInt32(index), turn);
      SetInsertPoint(BranchInst::Create(ask, turn));
      run_due_warps(index);
    }
    return calls_;
  }

 private:
  BasicBlock* new_block() { return BasicBlock::Create(getContext(), "", &block_); }
  Value* load_word(std::size_t offset, Value* index = nullptr) {
    return CreateLoad(getInt32Ty(), regions_.state(*this, offset, index));
  }

  // The last warp may be short.
  Value* lanes_of(Value* warp) {
    const unsigned missing = warps_ * warp_size - job_.facts.block.volume();
    if (missing == 0) return getInt32(~0U);
    return CreateSelect(CreateICmpEQ(warp, getInt32(warps_ - 1)), getInt32(~0U >> missing),
                        getInt32(~0U));
  }

  Value* ask_scheduler() {
    auto* type = StructType::get(getInt32Ty(), getPtrTy());
    static_assert(sizeof(abi::Cut) == 2 * sizeof(void*));
    const auto rows = map_to_vector(regions_.cuts(), [&](const Cut& cut) -> Constant* {
      return ConstantStruct::get(type, getInt32(std::uint32_t(cut.kind)),
                                 CreateGlobalString(cut.line));
    });
    Constant* table = ConstantArray::get(ArrayType::get(type, rows.size()), rows);
    Value* cuts = new GlobalVariable(*block_.getParent(), table->getType(), /*isConstant=*/true,
                                     GlobalValue::PrivateLinkage, table, "cuts");
    return ir::call_runtime(
        *this, abi::next_region, getInt32Ty(),
        {regions_.state(*this, 0), regions_.queues(), cuts, getInt32(rows.size()),
         requests_ ? requests_ : Constant::getNullValue(getPtrTy())});
  }

  void start_block() {
    ir::emit_if(*this,
                CreateIsNotNull(CreateAnd(CreateIntrinsic(task_register, {}), first_of_task)), [&] {
                  CreateMemSet(regions_.state(*this, 0), getInt8(0), sizeof(abi::Warps), Align(32));
                  CreateMemSet(regions_.queues(), getInt8(0),
                               regions_.cuts().size() * sizeof(abi::Queues), Align(32));
                  return nullptr;
                });
    ir::emit_loop(*this, getInt32(0), getInt32(warps_), 1, [&](Value* warp) {
      Value* lanes = lanes_of(warp);
      if (requests_) CreateStore(lanes, regions_.state(*this, offsetof(abi::Warps, live), warp));
      run_warp(0, {warp, lanes, lanes});
    });
  }

  void run_due_warps(unsigned index) {
    constexpr std::size_t due = offsetof(abi::Warps, due);
    const auto drop_lowest = [](IRBuilderBase& frame, Value* left) {
      Value* rest = frame.CreateAnd(left, frame.CreateSub(left, frame.getInt32(1)));
      return std::pair(rest, frame.CreateIsNotNull(rest));
    };
    ir::emit_do_while(*this, load_word(due + offsetof(abi::Lanes, warps)), drop_lowest,
                      [&](Value* left) {
                        Value* warp = CreateBinaryIntrinsic(Intrinsic::cttz, left, getTrue());
                        run_warp(index, {warp, load_word(due + offsetof(abi::Lanes, of_warp), warp),
                                         load_word(offsetof(abi::Warps, live), warp)});
                      });
  }

  void run_warp(unsigned index, const WarpRegions::Turn& turn) {
    const auto call = [&](const Region& region, bool is_fallback) {
      return calls_.emplace_back(emit_warp(*this, region, turn.warp, job_, slots_, is_fallback));
    };
    const auto run_any_lanes = [&]() -> Value* {
      call(regions_.for_any_lanes(index, block_, turn), /*is_fallback=*/true);
      return nullptr;
    };
    Value* is_whole = CreateICmpEQ(turn.lanes, lanes_of(turn.warp));
    SmallVector<Value*> uniforms;
    for (const WarpRegions::Kept* kept : regions_.uniforms(index)) {
      Value* place = CreateGEP(kept->type, kept->memory, CreateMul(turn.warp, getInt32(warp_size)));
      Value* all = CreateFreeze(
          CreateAlignedLoad(FixedVectorType::get(kept->type, warp_size), place, Align(64)));
      uniforms.push_back(CreateExtractElement(all, std::uint64_t{0}));
      Value* differ = CreateICmpNE(all, CreateVectorSplat(warp_size, uniforms.back()));
      is_whole = CreateAnd(
          is_whole, CreateIsNull(CreateAnd(CreateBitCast(differ, getInt32Ty()), turn.lanes)));
    }
    bool may_decline = false;
    Value* has_run = ir::emit_if(
        *this, is_whole,
        [&] {
          CallInst* ran = call(regions_.for_whole_warp(index, block_, turn, uniforms), false);
          may_decline = returns_false(*ran->getCalledFunction());
          return ran;
        },
        [&] { return getFalse(); });
    if (index != 0 || may_decline) ir::emit_if(*this, CreateNot(has_run), run_any_lanes);
  }

  static bool returns_false(const Function& function) {
    return any_of(function, [](const BasicBlock& block) {
      return isa<ReturnInst>(block.back()) && !isa<Constant>(block.back().getOperand(0));
    });
  }

  Function& block_;
  VectorJob& job_;
  unsigned slots_;
  unsigned warps_;
  Value* requests_;
  WarpRegions regions_;
  SmallVector<CallInst*> calls_;
};

}  // namespace

SmallVector<CallInst*> run_warps(Function& thread, const Cuts& cuts, Function& block,
                                 VectorJob& job, unsigned slots) {
  return Dispatcher(thread, cuts, block, job, slots).emit();
}

}  // namespace lanewise::cpu
