#include "cpu/lower/flush_atomics.h"

#include <llvm/IR/MDBuilder.h>

#include "cpu/lower/lower_system.h"
#include "ir/block_memory.h"
#include "ir/control_edits.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;

SmallVector<AtomicRMWInst*> float_sums(Module& module) {
  SmallVector<AtomicRMWInst*> sums;
  for (Function& function : module) {
    for (Instruction& instruction : instructions(function)) {
      auto* atomic = dyn_cast<AtomicRMWInst>(&instruction);
      if (atomic && atomic->getType()->isFloatTy() &&
          atomic->getOperation() == AtomicRMWInst::FAdd &&
          !ir::is_block_memory(atomic->getPointerOperand())) {
        sums.push_back(atomic);
      }
    }
  }
  return sums;
}

Value* is_denormal(IRBuilder<>& builder, Value* number) {
  Value* size = builder.CreateAnd(builder.CreateBitCast(number, builder.getInt32Ty()), 0x7fffffff);
  return builder.CreateICmpULT(builder.CreateSub(size, builder.getInt32(1)),
                               builder.getInt32(0x7fffff));
}

Value* flushed(IRBuilder<>& builder, Value* number) {
  Value* sign = builder.CreateAnd(builder.CreateBitCast(number, builder.getInt32Ty()), 1U << 31);
  return builder.CreateSelect(is_denormal(builder, number),
                              builder.CreateBitCast(sign, number->getType()), number);
}

// Asking where an address lies costs a call, so it is done only where a number is denormal.
Value* flush_if_global(IRBuilder<>& builder, Value* address, Value* matters, Value* kept,
                       function_ref<Value*()> flush) {
  const auto ask = [&] {
    Value* is_global = test_memory_kind(builder, address, abi::MemoryKind::global);
    return builder.CreateSelect(is_global, flush(), kept);
  };
  return ir::emit_if(
      builder, matters, ask, [&] { return kept; },
      MDBuilder(builder.getContext()).createUnlikelyBranchWeights());
}

void expand(AtomicRMWInst& atomic) {
  IRBuilder<> builder(&atomic);
  Value* address = atomic.getPointerOperand();
  Value* operand = atomic.getValOperand();
  LoadInst* first = builder.CreateAlignedLoad(builder.getInt32Ty(), address, atomic.getAlign());
  first->setAtomic(AtomicOrdering::Monotonic, atomic.getSyncScopeID());
  BasicBlock* before = atomic.getParent();
  BasicBlock* loop = before->splitBasicBlock(&atomic);
  builder.SetInsertPoint(&atomic);
  PHINode* expected = builder.CreatePHI(first->getType(), 2);
  Value* old = builder.CreateBitCast(expected, atomic.getType());
  Value* exact = builder.CreateFAdd(old, operand);
  Value* matters = builder.CreateOr(is_denormal(builder, old), is_denormal(builder, exact));
  Value* sum = flush_if_global(builder, address, matters, exact, [&] {
    return flushed(builder, builder.CreateFAdd(flushed(builder, old), operand));
  });
  Value* outcome = builder.CreateAtomicCmpXchg(
      address, expected, builder.CreateBitCast(sum, first->getType()), atomic.getAlign(),
      atomic.getOrdering(), AtomicCmpXchgInst::getStrongestFailureOrdering(atomic.getOrdering()),
      atomic.getSyncScopeID());
  BasicBlock* last = atomic.getParent();
  expected->addIncoming(first, before);
  expected->addIncoming(builder.CreateExtractValue(outcome, 0), last);
  Value* is_done = builder.CreateExtractValue(outcome, 1);
  BasicBlock* after = last->splitBasicBlock(&atomic);
  ReplaceInstWithInst(last->getTerminator(), BranchInst::Create(after, loop, is_done));
  ir::replace(atomic, old);
}

}  // namespace

void flush_atomic_operands(Module& module) {
  const bool has_shared_memory = any_of(module.globals(), [](const GlobalVariable& global) {
    return global.getAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED;
  });
  for (AtomicRMWInst* atomic : float_sums(module)) {
    IRBuilder<> builder(atomic);
    Value* address = atomic->getPointerOperand();
    Value* operand = atomic->getValOperand();
    const auto flush = [&] { return flushed(builder, operand); };
    const bool is_global =
        !has_shared_memory || known_memory_kind(address) == abi::MemoryKind::global;
    atomic->setOperand(
        1, is_global
               ? flush()
               : flush_if_global(builder, address, is_denormal(builder, operand), operand, flush));
  }
}

void expand_float_atomics(Module& module) {
  for (AtomicRMWInst* atomic : float_sums(module)) expand(*atomic);
}

}  // namespace lanewise::cpu
