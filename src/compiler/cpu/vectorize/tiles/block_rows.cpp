#include "cpu/vectorize/tiles/block_rows.h"

#include "ir/block_memory.h"
#include "ir/control_edits.h"
#include "ir/operations.h"
#include "ir/rewrite.h"
#include "passes/hidden_parameters.h"

namespace lanewise::cpu {

using namespace llvm;

namespace {

bool is_block_x(const Instruction& instruction) {
  return ir::intrinsic_of(instruction) == Intrinsic::nvvm_read_ptx_sreg_ctaid_x;
}

bool is_private_work(const Instruction& instruction) {
  if (instruction.isAtomic() || instruction.isVolatile() || ir::is_barrier(instruction))
    return false;
  if (const Value* pointer = getLoadStorePointerOperand(&instruction))
    return !ir::is_block_memory(pointer);
  // Such as printf, whose lines had better stay in the order of the blocks.
  return !isa<CallInst>(instruction) || isa<IntrinsicInst>(instruction) ||
         !instruction.mayWriteToMemory();
}

}  // namespace

bool may_interleave_blocks(const Function& thread, const VectorJob& job) {
  return job.functions.empty() && any_of(instructions(thread), is_block_x) &&
         all_of(instructions(thread), is_private_work);
}

bool gains_from_block_rows(const RegionProfile& profile, const BlockTile& tile, const Dim3& block) {
  return !profile.has_loop && !profile.scatters && tile.layout == BlockTile::Layout::stacked &&
         tile.lanes() > 1 && block.y * block.z > tile.rows;
}

void for_each_block_in_row(IRBuilderBase& builder, function_ref<void(Value*)> body) {
  Value* first = builder.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_ctaid_x, {});
  Value* end = builder.CreateNUWAdd(first, builder.CreateIntrinsic(blocks_in_row_register, {}));
  ir::emit_loop(builder, first, end, 1, body);
}

Function* pass_block_index(Function& tile) {
  Function* longer = passes::move_to_longer_signature(tile, Type::getInt32Ty(tile.getContext()));
  tile.eraseFromParent();
  for (Instruction& index : make_early_inc_range(instructions(*longer))) {
    if (is_block_x(index)) ir::replace(index, passes::trailing_parameter(*longer, 1, 0));
  }
  return longer;
}

}  // namespace lanewise::cpu
