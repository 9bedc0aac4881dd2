#include "cpu/ptx/resolve_addresses.h"

#include "ir/block_memory.h"
#include "ir/rewrite.h"

namespace lanewise::cpu::ptx {
namespace {

using namespace llvm;

// The pointer to which a shared address only adds an offset, or null.
Value* find_base(Value* address, unsigned depth = 0) {
  constexpr unsigned max_depth = 8;
  auto* step = dyn_cast<Operator>(address);
  if (!step || depth > max_depth) return nullptr;
  if (step->getOpcode() == Instruction::PtrToInt) return step->getOperand(0);
  if (!is_contained({Instruction::Trunc, Instruction::ZExt, Instruction::SExt},
                    step->getOpcode()) &&
      step->getOpcode() != Instruction::Add) {
    return nullptr;
  }
  for (Value* operand : step->operands()) {
    Value* base = find_base(operand, depth + 1);
    if (base && ir::is_block_memory(base)) return base;
  }
  return nullptr;
}

Value* offset_from(IRBuilder<>& builder, Value* base, Value* address) {
  Type* word = builder.getInt32Ty();
  Value* start = builder.CreateTrunc(builder.CreatePtrToInt(base, builder.getInt64Ty()), word);
  return builder.CreateSExt(builder.CreateSub(builder.CreateZExtOrTrunc(address, word), start),
                            builder.getInt64Ty());
}

}  // namespace

void resolve_addresses(Function& function) {
  Value* anchor = nullptr;
  ir::rewrite_instructions(function, [&](IRBuilder<>& builder, Instruction& instruction) -> Value* {
    if (!isa<IntToPtrInst>(instruction)) return nullptr;
    Value* address = instruction.getOperand(0);
    Type* type = instruction.getType();
    if (auto* cast = dyn_cast<PtrToIntOperator>(address);
        cast && cast->getType()->isIntegerTy(64)) {
      return builder.CreateAddrSpaceCast(cast->getPointerOperand(), type);
    }
    if (type->getPointerAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED) return nullptr;
    if (Value* base = find_base(address)) {
      return builder.CreatePtrAdd(builder.CreateAddrSpaceCast(base, type),
                                  offset_from(builder, base, address));
    }
    // Through an integer, or LLVM would think that it points into the anchor.
    if (!anchor) anchor = ir::allocate_block_memory(*function.getParent(), 1, "anchor");
    Value* start = builder.CreatePtrToInt(anchor, builder.getInt64Ty());
    return builder.CreateIntToPtr(builder.CreateAdd(start, offset_from(builder, anchor, address)),
                                  type);
  });
}

}  // namespace lanewise::cpu::ptx
