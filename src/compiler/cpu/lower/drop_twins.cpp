#include "cpu/lower/drop_twins.h"

#include <llvm/IR/IntrinsicsNVPTX.h>

#include "ir/control_edits.h"
#include "ir/operations.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;

bool reads_place(const Instruction& instruction) {
  const ir::Op op = ir::op_of(instruction);
  return op >= ir::Op::thread_index && op <= ir::Op::grid_size;
}

bool could_miss_twins(const Instruction& instruction) {
  if (instruction.isAtomic() || instruction.isVolatile()) return true;
  const auto* call = dyn_cast<CallBase>(&instruction);
  if (!call || reads_place(instruction) || isa<MemIntrinsic>(call)) return false;
  const Function* callee = call->getCalledFunction();
  return !callee || !callee->isDeclaration() || ir::traits_of(*call) != 0 ||
         (!call->doesNotAccessMemory() && !call->isLifetimeStartOrEnd() && !isa<AssumeInst>(call));
}

}  // namespace

void drop_twins(Function& kernel, const Dim3& block) {
  std::array<bool, 3> has_twins{false, block.y > 1, block.z > 1};
  for (const Instruction& instruction : instructions(kernel)) {
    if (ir::op_of(instruction) == ir::Op::thread_index) has_twins[ir::axis_of(instruction)] = false;
  }
  const auto is_return = [](const BasicBlock& each) {
    return isa<ReturnInst>(each.getTerminator());
  };
  if (!is_contained(has_twins, true) || any_of(instructions(kernel), could_miss_twins) ||
      count_if(kernel, is_return) != 1) {
    return;
  }
  Instruction* start = &*kernel.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  IRBuilder<> builder(start);
  Value* row = builder.getInt32(0);
  for (const auto& [axis, index] : {std::pair{1, Intrinsic::nvvm_read_ptx_sreg_tid_y},
                                    std::pair{2, Intrinsic::nvvm_read_ptx_sreg_tid_z}}) {
    if (has_twins[axis]) row = builder.CreateOr(builder.CreateIntrinsic(index, {}), row);
  }
  ir::return_unless(builder.CreateIsNull(row), start);
}

}  // namespace lanewise::cpu
