#include "cuda/loops/share_bases.h"

#include "ir/control_edits.h"
#include "passes/pipeline.h"
#include "widen/address_sums.h"
#include "widen/lane_ops.h"

namespace lanewise::cuda {

using namespace widen;
using namespace llvm;

namespace {

// Returns whether any address changed.
bool share_bases(Function& function, bool small_buffers, function_ref<bool(LoadInst&)> is_chosen) {
  const DominatorTree dominators(function);
  AddressSums sums(function.getDataLayout(), small_buffers);
  std::map<std::pair<decltype(AddressSum::terms), const BasicBlock*>, SmallVector<LoadInst*>> bases;
  const LoopInfo loops(dominators);
  bool changed = false;
  for (BasicBlock* block : ReversePostOrderTraversal<Function*>(&function)) {
    const Loop* loop = loops.getLoopFor(block);
    for (Instruction& instruction : *block) {
      auto* load = dyn_cast<LoadInst>(&instruction);
      if (!load || !is_chosen(*load)) continue;
      Value* own = load->getPointerOperand();
      auto& earlier = bases[{sums.of(own).terms, loop ? loop->getHeader() : nullptr}];
      auto* base =
          find_if(earlier, [&](LoadInst* other) { return dominators.dominates(other, load); });
      if (base == earlier.end()) {
        earlier.push_back(load);
        continue;
      }
      IRBuilder<> builder(load);
      Value* known = (*base)->getPointerOperand();
      const auto distance = std::int64_t(sums.of(own).constant - sums.of(known).constant);
      if (!isInt<24>(distance)) continue;
      Value* address = builder.CreatePtrAdd(known, builder.getInt64(distance));
      if (lane_op(own) == LaneOp::aligned) {
        auto* mark = cast<CallInst>(own);
        address = emit(builder, LaneOp::aligned, own->getType(),
                       {address, mark->getArgOperand(1), mark->getArgOperand(2)});
      }
      load->setOperand(0, address);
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
  share_bases(logical, small_buffers,
              [](LoadInst& load) { return lane_op(load.getPointerOperand()) == LaneOp::aligned; });
}

void share_bases_in_loops(Function& kernel, bool small_buffers) {
  auto is_chosen = [](LoadInst& load) {
    const auto* buffer = dyn_cast<Argument>(getUnderlyingObject(load.getPointerOperand()));
    return buffer && !buffer->hasByValAttr() && load.isSimple() &&
           is_contained(successors(load.getParent()), load.getParent());
  };
  if (share_bases(kernel, small_buffers, is_chosen)) passes::run_pipeline(kernel, "dce");
}

}  // namespace lanewise::cuda
