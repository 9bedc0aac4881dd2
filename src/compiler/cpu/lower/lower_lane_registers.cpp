#include "cpu/lower/lower_lane_registers.h"

#include "ir/rewrite.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;
using namespace llvm::Intrinsic;

Value* linear_thread_index(IRBuilder<>& builder, const Dim3& block) {
  Value* index = builder.getInt32(0);
  for (const auto& [id, extent] : {std::pair{nvvm_read_ptx_sreg_tid_z, block.z},
                                   {nvvm_read_ptx_sreg_tid_y, block.y},
                                   {nvvm_read_ptx_sreg_tid_x, block.x}}) {
    if (extent == 1) continue;
    Value* part = builder.CreateIntrinsic(id, {});
    index = builder.CreateNUWAdd(builder.CreateNUWMul(index, builder.getInt32(extent)), part);
  }
  return index;
}

Value* lower_register(IRBuilder<>& builder, ID id, const Dim3& block) {
  const auto lane = [&] { return builder.CreateAnd(linear_thread_index(builder, block), 31); };
  const auto shifted = [&](std::uint32_t bits) {
    return builder.CreateShl(builder.getInt32(bits), lane());
  };
  switch (id) {
    case nvvm_read_ptx_sreg_laneid:
      return lane();
    case nvvm_read_ptx_sreg_warpid:
      return builder.CreateLShr(linear_thread_index(builder, block), 5);
    case nvvm_read_ptx_sreg_lanemask_eq:
      return shifted(1);
    case nvvm_read_ptx_sreg_lanemask_ge:
      return shifted(~0U);
    case nvvm_read_ptx_sreg_lanemask_gt:
      return shifted(~1U);
    case nvvm_read_ptx_sreg_lanemask_lt:
      return builder.CreateNot(shifted(~0U));
    case nvvm_read_ptx_sreg_lanemask_le:
      return builder.CreateNot(shifted(~1U));
    default:
      return nullptr;
  }
}

}  // namespace

bool reads_lane_register(const Instruction& instruction) {
  return is_contained(
      {nvvm_read_ptx_sreg_laneid, nvvm_read_ptx_sreg_warpid, nvvm_read_ptx_sreg_lanemask_eq,
       nvvm_read_ptx_sreg_lanemask_ge, nvvm_read_ptx_sreg_lanemask_gt,
       nvvm_read_ptx_sreg_lanemask_lt, nvvm_read_ptx_sreg_lanemask_le},
      ir::intrinsic_of(instruction));
}

void lower_lane_registers(Module& module, const Dim3& block) {
  ir::rewrite_instructions(module, [&](IRBuilder<>& builder, Instruction& instruction) {
    return lower_register(builder, ir::intrinsic_of(instruction), block);
  });
}

}  // namespace lanewise::cpu
