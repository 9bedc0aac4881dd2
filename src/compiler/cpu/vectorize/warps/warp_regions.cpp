#include "cpu/vectorize/warps/warp_regions.h"

#include "ir/block_memory.h"
#include "ir/control_edits.h"
#include "widen/lane_ops.h"

namespace lanewise::cpu {

using namespace llvm;
using widen::LaneOp;

namespace {

Value* own_place(IRBuilderBase& builder, const WarpRegions::Kept& kept) {
  Value* thread = widen::emit_index(builder, LaneOp::thread);
  return builder.CreateGEP(kept.type, kept.memory,
                           builder.CreateZExt(thread, builder.getInt64Ty()));
}

Value* word_at(IRBuilderBase& builder, Value* memory, std::size_t offset, Value* index) {
  Value* address = builder.CreatePtrAdd(memory, builder.getInt64(offset));
  return index ? builder.CreateGEP(builder.getInt32Ty(), address, index) : address;
}

void set_bits(IRBuilderBase& builder, Value* word, Value* bits) {
  builder.CreateStore(builder.CreateOr(builder.CreateLoad(bits->getType(), word), bits), word);
}

// A value that is still what the region found needs no store.
void drop_needless_stores(Function& function, const DenseMap<const Value*, WeakTrackingVH>& found) {
  for (Instruction& store : make_early_inc_range(instructions(function))) {
    const auto* place =
        isa<StoreInst>(store) ? dyn_cast<GEPOperator>(store.getOperand(1)) : nullptr;
    if (place && found.lookup(place->getPointerOperand()) == store.getOperand(0))
      store.eraseFromParent();
  }
}

}  // namespace

WarpRegions::WarpRegions(Function& thread, const Cuts& cuts, const Dim3& block, unsigned slots)
    : thread_(thread),
      cuts_(cuts.all),
      state_(cuts.warps),
      counts_live_lanes_(cuts.requests != nullptr),
      may_split_warps_(cuts.may_split_warps) {
  for (const Cut& cut : cuts_) cut.marker->getParent()->splitBasicBlock(cut.marker->getNextNode());
  const analysis::Linearization order(thread);
  sort(cuts_, [&](const Cut& a, const Cut& b) {
    return order.index_of(a.marker->getParent()) < order.index_of(b.marker->getParent());
  });
  starts_.push_back(&thread.getEntryBlock());
  for (const Cut& cut : cuts_) starts_.push_back(cut.marker->getParent()->getSingleSuccessor());

  Module& module = *thread.getParent();
  for (LiveVariable& live :
       carry_values_in_variables(thread, ArrayRef(starts_).drop_front(), block)) {
    Type* type = live.variable->getAllocatedType();
    live.is_uniform &= !may_split_warps_ || type->isPointerTy() || type->isIntegerTy(32) ||
                       type->isIntegerTy(64) || type->isIntegerTy(1);
    if (type->isIntegerTy(1)) type = Type::getInt32Ty(thread.getContext());
    const std::uint64_t bytes = module.getDataLayout().getTypeAllocSize(type) *
                                (live.is_uniform && !may_split_warps_ ? abi::max_warps : slots);
    kept_.push_back({std::move(live), type, ir::allocate_block_memory(module, bytes, "kept")});
  }
  queues_ = ir::allocate_block_memory(module, cuts_.size() * sizeof(abi::Queues), "queues");
}

Value* WarpRegions::state(IRBuilderBase& builder, std::size_t offset, Value* word) const {
  return word_at(builder, state_, offset, word);
}

SmallVector<const WarpRegions::Kept*> WarpRegions::uniforms(unsigned index) const {
  SmallVector<const Kept*> found;
  for (const Kept& kept : kept_) {
    if (kept.is_uniform && kept.live_at.contains(starts_[index])) found.push_back(&kept);
  }
  return found;
}

// A region that starts at a rare cut ends at the next one. Each would otherwise hold a copy of all
// the code that follows it, and could enter a loop in its middle.
RegionCopy::Decided WarpRegions::early_parking(unsigned index) const {
  using enum abi::CutKind;
  RegionCopy::Decided decided;
  const abi::CutKind own = index == 0 ? barrier : cuts_[index - 1].kind;
  for (const Cut& cut : cuts_) {
    const bool is_after_rare_cut =
        cut.kind == warp_operation ? own == warp_operation : own != barrier;
    // Before it polls memory that other cores write, a block may be asked to wait for its batch.
    if (cut.kind == barrier || !(is_after_rare_cut || cut.kind == poll)) continue;
    BasicBlock* parking = cut.marker->getParent();
    decided[parking->getSinglePredecessor()] = parking;
  }
  return decided;
}

void WarpRegions::park(const RegionCopy& copy, const RegionCopy::Exit& exit, const Turn& turn,
                       For who) const {
  Value* warp = turn.warp;
  IRBuilder<> builder(exit.branch);
  const auto lanes = [&] {
    if (who == For::one_thread) return turn.lanes;
    return widen::emit(builder, LaneOp::ballot, builder.getInt32Ty(), builder.getTrue());
  };
  const auto note_progress = [&] {
    builder.CreateStore(builder.getInt32(1), state(builder, offsetof(abi::Warps, has_progressed)));
    return nullptr;
  };
  if (exit.next == size()) {
    note_progress();
    if (!counts_live_lanes_) return;
    Value* live = state(builder, offsetof(abi::Warps, live), warp);
    builder.CreateStore(builder.CreateXor(builder.CreateLoad(builder.getInt32Ty(), live), lanes()),
                        live);
    return;
  }
  auto* marker = cast<CallInst>(exit.branch->getPrevNode());
  Value* has_repeated = marker->getArgOperand(0);
  marker->eraseFromParent();
  for (const Kept& kept : kept_) {
    if (!kept.live_at.contains(starts_[exit.next])) continue;
    Value* value = builder.CreateLoad(kept.variable->getAllocatedType(), copy.own(kept.variable));
    builder.CreateStore(builder.CreateSExt(value, kept.type),
                        kept.is_uniform && !may_split_warps_
                            ? builder.CreateGEP(kept.type, kept.memory, warp)
                            : own_place(builder, kept));
  }
  const std::size_t parked = (exit.next - 1) * sizeof(abi::Queues) + offsetof(abi::Queues, parked);
  set_bits(builder, word_at(builder, queues_, parked + offsetof(abi::Lanes, of_warp), warp),
           lanes());
  set_bits(builder, word_at(builder, queues_, parked + offsetof(abi::Lanes, warps), nullptr),
           builder.CreateShl(builder.getInt32(1), warp));
  if (cuts_[exit.next - 1].kind < abi::CutKind::wait) {
    note_progress();
  } else {
    ir::emit_if(builder, builder.CreateNot(has_repeated), note_progress);
  }
}

Region WarpRegions::make(unsigned index, Function& block, const Turn& turn, For lanes,
                         std::optional<ArrayRef<Value*>> uniforms) const {
  SmallVector<Value*> arguments(make_pointer_range(block.args()));
  arguments.append({turn.warp, turn.lanes, turn.live});
  if (uniforms) append_range(arguments, *uniforms);
  RegionCopy copy(thread_, starts_, index, arguments,
                  map_to_vector(kept_, [](const Kept& kept) { return kept.variable; }),
                  early_parking(index));
  Function& function = copy.function();
  Argument* parameter = function.getArg(block.arg_size());
  const Turn own{parameter, parameter + 1, parameter + 2};
  parameter += 3;

  for (Instruction& call : make_early_inc_range(instructions(function))) {
    if (isa<CallInst>(call) &&
        cast<CallInst>(call).getCalledOperand()->getName() == live_lanes_function)
      ir::replace(call, own.live);
  }
  for (const RegionCopy::Exit& exit : copy.exits()) park(copy, exit, own, lanes);
  DenseMap<const Value*, WeakTrackingVH> found;
  IRBuilder<> builder(copy.entry());
  for (const Kept& kept : kept_) {
    if (!kept.live_at.contains(starts_[index])) continue;
    Value* value = uniforms && kept.is_uniform
                       ? with_known_zeros(builder, parameter++, kept.zeros)
                       : builder.CreateLoad(kept.type, own_place(builder, kept));
    found[kept.memory] = value;
    if (kept.type != kept.variable->getAllocatedType()) value = builder.CreateIsNeg(value);
    builder.CreateStore(value, copy.own(kept.variable));
  }
  const Region region = copy.finish();
  drop_needless_stores(function, found);
  if (lanes != For::turns_lanes) return region;

  Instruction* start = &function.front().front();
  builder.SetInsertPoint(start);
  Value* bit = builder.CreateLShr(own.lanes, widen::emit_index(builder, LaneOp::warp_lane));
  ir::return_unless(builder.CreateTrunc(bit, builder.getInt1Ty()), start);
  return region;
}

}  // namespace lanewise::cpu
