#include "cpu/vectorize/warps/run_warps.h"

#include "cpu/vectorize/prepare/placement.h"
#include "cpu/vectorize/tiles/emit_region.h"
#include "cpu/vectorize/warps/warp_regions.h"
#include "ir/control_edits.h"
#include "ir/rewrite.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;
using abi::warp_size;
using enum WarpRegions::For;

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
    SetInsertPoint(entry);
    CreateCondBr(CreateIsNull(CreateIntrinsic(resumes_register, {})), start, ask);
    ReturnInst::Create(getContext(), done);
    SetInsertPoint(ask);
    BasicBlock* some_left = new_block();
    CreateCondBr(is_any_lane_left(), some_left, done);
    SetInsertPoint(some_left);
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

  Value* queue(unsigned cut, std::size_t offset) {
    return CreatePtrAdd(regions_.queues(), getInt64(cut * sizeof(abi::Queues) + offset));
  }

  // Saves the last call of the scheduler, and the only one where no lane parks.
  Value* is_any_lane_left() {
    constexpr std::size_t most_cuts = 8;
    if (regions_.cuts().size() > most_cuts) return getTrue();
    Value* warps = getInt32(0);
    for (unsigned cut = 0; cut < regions_.cuts().size(); ++cut) {
      for (const std::size_t lanes : {offsetof(abi::Queues, parked), offsetof(abi::Queues, ready)})
        warps = CreateOr(CreateLoad(getInt32Ty(), queue(cut, lanes)), warps);
    }
    return CreateIsNotNull(warps);
  }

  void start_block() {
    CreateMemSet(regions_.state(*this, 0), getInt8(0), offsetof(abi::Warps, live), Align(4));
    for (unsigned cut = 0; cut < regions_.cuts().size(); ++cut) {
      CreateMemSet(queue(cut, offsetof(abi::Queues, parked)), getInt8(0), 4 * (1 + warps_),
                   Align(4));
      CreateStore(getInt32(0), queue(cut, offsetof(abi::Queues, ready)));
    }
    ir::emit_loop(*this, getInt32(0), getInt32(warps_), 1, [&](Value* warp) {
      Value* lanes = lanes_of(warp);
      if (requests_) CreateStore(lanes, regions_.state(*this, offsetof(abi::Warps, live), warp));
      run_warp(0, {warp, lanes, lanes});
    });
  }

  void run_due_warps(unsigned index) {
    Value* ready = queue(index - 1, offsetof(abi::Queues, ready));
    Value* warps = CreateLoad(getInt32Ty(), ready);
    CreateStore(getInt32(0), ready);
    Value* lanes = CreatePtrAdd(ready, getInt64(offsetof(abi::Lanes, of_warp)));
    ir::emit_bit_loop(*this, warps, [&](Value* warp) {
      const WarpRegions::Turn turn{warp,
                                   CreateLoad(getInt32Ty(), CreateGEP(getInt32Ty(), lanes, warp)),
                                   load_word(offsetof(abi::Warps, live), warp)};
      if (!may_run_alone(index, turn)) return run_warp(index, turn);
      if (regions_.cuts()[index - 1].is_lock) return run_threads(index, turn);
      ir::emit_if(
          *this, CreateICmpEQ(CreateUnaryIntrinsic(Intrinsic::ctpop, turn.lanes), getInt32(1)),
          [&] {
            run_threads(index, turn);
            return nullptr;
          },
          [&] {
            run_warp(index, turn);
            return nullptr;
          });
    });
  }

  // What follows a wait is often one thread's work, such as a critical section.
  bool may_run_alone(unsigned index, const WarpRegions::Turn& turn) {
    if (regions_.cuts()[index - 1].kind < abi::CutKind::wait || regions_.are_uniforms_certain())
      return false;
    Function* trial = regions_.make(index, block_, turn, one_thread, std::nullopt).thread;
    const scope_exit remove_trial([&] { trial->eraseFromParent(); });
    return none_of(instructions(*trial), [](const Instruction& each) {
      return isa<CallInst>(each) && widen::needs_lockstep(each);
    });
  }

  void run_threads(unsigned index, const WarpRegions::Turn& turn) {
    ir::emit_bit_loop(*this, turn.lanes, [&](Value* lane) {
      const Region region =
          regions_.make(index, block_, {turn.warp, CreateShl(getInt32(1), lane), turn.live},
                        one_thread, std::nullopt);
      calls_.push_back(emit_tile(*this, region, {{1, 1}, BlockTile::Layout::stacked},
                                 CreateAdd(first_thread(turn), lane), job_, slots_,
                                 /*is_fallback=*/true));
    });
  }

  Value* first_thread(const WarpRegions::Turn& turn) {
    return CreateNUWMul(turn.warp, getInt32(warp_size));
  }

  // The value in the first lane. Clears `is_whole` if one of the turn's lanes has another.
  Value* load_uniform(const WarpRegions::Kept& kept, const WarpRegions::Turn& turn,
                      Value*& is_whole) {
    if (regions_.are_uniforms_certain())
      return CreateLoad(kept.type, CreateGEP(kept.type, kept.memory, turn.warp));
    Value* place = CreateGEP(kept.type, kept.memory, first_thread(turn));
    Value* first = CreateFreeze(CreateLoad(kept.type, place));
    Value* all = CreateFreeze(
        CreateAlignedLoad(FixedVectorType::get(kept.type, warp_size), place, Align(64)));
    Value* differ =
        CreateBitCast(CreateICmpNE(all, CreateVectorSplat(warp_size, first)), getInt32Ty());
    is_whole = CreateAnd(is_whole, CreateIsNull(CreateAnd(differ, turn.lanes)));
    return first;
  }

  void run_warp(unsigned index, const WarpRegions::Turn& turn) {
    Value* is_whole = CreateICmpEQ(turn.lanes, lanes_of(turn.warp));
    const auto uniforms = map_to_vector(
        regions_.uniforms(index),
        [&](const WarpRegions::Kept* kept) { return load_uniform(*kept, turn, is_whole); });
    const auto call = [&](bool for_whole) {
      const bool has_uniforms = for_whole || regions_.are_uniforms_certain();
      const Region region =
          regions_.make(index, block_, turn, for_whole ? whole_warp : turns_lanes,
                        has_uniforms ? std::optional(ArrayRef(uniforms)) : std::nullopt);
      return calls_.emplace_back(emit_tile(*this, region, warp_tile(job_.facts.block),
                                           first_thread(turn), job_, slots_, !for_whole));
    };
    Value* has_run =
        ir::emit_if(*this, is_whole, [&] { return call(true); }, [&] { return getFalse(); });
    if (index == 0 && !returns_false(*calls_.back()->getCalledFunction())) return;
    ir::emit_if(*this, CreateNot(has_run), [&] { return call(false); });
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
