#include "widen/share_bases.h"

#include "ir/control_edits.h"
#include "passes/pipeline.h"
#include "widen/address_sums.h"
#include "widen/lane_ops.h"

namespace lanewise::widen {

using namespace llvm;

namespace {

// Returns whether any address changed.
bool share_bases(Function& function, bool small_buffers,
                 function_ref<bool(Instruction&)> is_chosen) {
  const DominatorTree dominators(function);
  AddressSums sums(function.getDataLayout(), small_buffers);
  std::map<std::pair<decltype(AddressSum::terms), const BasicBlock*>, SmallVector<Instruction*>>
      bases;
  const LoopInfo loops(dominators);
  bool changed = false;
  for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function)) {
    const Loop* loop = loops.getLoopFor(block);
    for (Instruction& access : *block) {
      Value* own = getLoadStorePointerOperand(&access);
      if (!own || !is_chosen(access)) continue;
      auto& earlier = bases[{sums.of(own).terms, loop ? loop->getHeader() : nullptr}];
      auto* base = find_if(
          earlier, [&](Instruction* other) { return dominators.dominates(other, &access); });
      if (base == earlier.end()) {
        earlier.push_back(&access);
        continue;
      }
      IRBuilder<> builder(&access);
      Value* known = getLoadStorePointerOperand(*base);
      const auto distance = std::int64_t(sums.of(own).constant - sums.of(known).constant);
      if (!isInt<24>(distance)) continue;
      Value* address = builder.CreatePtrAdd(known, builder.getInt64(distance));
      if (lane_op(own) == LaneOp::aligned) {
        auto* mark = cast<CallInst>(own);
        address = emit(builder, LaneOp::aligned, own->getType(),
                       {address, mark->getArgOperand(1), mark->getArgOperand(2)});
      }
      access.setOperand(isa<StoreInst>(access), address);
      changed = true;
    }
  }
  return changed;
}

}  // namespace

void share_bases_of_wide_loads(Function& logical, bool small_buffers) {
  passes::run_pipeline(logical, "instsimplify");
  removeUnreachableBlocks(logical);
  ir::close_loops(logical);
  share_bases(logical, small_buffers, [](Instruction& load) {
    return isa<LoadInst>(load) && lane_op(load.getOperand(0)) == LaneOp::aligned;
  });
}

void share_bases_in_loops(Function& kernel, bool small_buffers) {
  auto is_chosen = [](Instruction& load) {
    if (!isa<LoadInst>(load)) return false;
    const auto* buffer = dyn_cast<Argument>(getUnderlyingObject(load.getOperand(0)));
    return buffer && !buffer->hasByValAttr() && cast<LoadInst>(load).isSimple() &&
           is_contained(successors(load.getParent()), load.getParent());
  };
  if (share_bases(kernel, small_buffers, is_chosen)) passes::run_pipeline(kernel, "dce");
}

void share_all_bases(Function& thread, bool small_buffers) {
  share_bases(thread, small_buffers, [](Instruction&) { return true; });
}

}  // namespace lanewise::widen
