#include "cpu/lower/lower_system.h"

#include "ir/operations.h"
#include "ir/rewrite.h"
#include "passes/pass_variables.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;
using namespace llvm::Intrinsic;
using abi::MemoryKind;

Value* read_clock(IRBuilder<>& builder, llvm::Type* type) {
  CallInst* now = ir::call_runtime(builder, abi::clock, builder.getInt64Ty());
  now->setOnlyAccessesInaccessibleMemory();
  return builder.CreateTrunc(now, type);
}

Value* lower_scoped_atomic(IRBuilder<>& builder, CallInst& call) {
  const auto atomic = ir::ScopedAtomic::of(call);
  if (!atomic) return nullptr;
  const SyncScope::ID scope = atomic->is_within_block ? SyncScope::SingleThread : SyncScope::System;
  constexpr AtomicOrdering relaxed = AtomicOrdering::Monotonic;
  Value* address = call.getArgOperand(0);
  Value* operand = call.getArgOperand(1);
  if (!atomic->operation) {
    return builder.CreateExtractValue(
        builder.CreateAtomicCmpXchg(address, operand, call.getArgOperand(2), {}, relaxed, relaxed,
                                    scope),
        0);
  }
  return builder.CreateAtomicRMW(*atomic->operation, address, operand, {}, relaxed, scope);
}

Value* lower_intrinsic(IRBuilder<>& builder, IntrinsicInst& call) {
  switch (call.getIntrinsicID()) {
    case nvvm_read_ptx_sreg_warpsize:
      return builder.getInt32(32);
    case nvvm_membar_cta:
      return builder.CreateFence(AtomicOrdering::SequentiallyConsistent, SyncScope::SingleThread);
    case nvvm_membar_gl:
    case nvvm_membar_sys:
      return builder.CreateFence(AtomicOrdering::SequentiallyConsistent);
    case nvvm_nanosleep:  // PTX allows any duration down to none
    case nvvm_pm_event_mask:
      return &call;
    case nvvm_read_ptx_sreg_clock:
    case nvvm_read_ptx_sreg_clock64:
    case nvvm_read_ptx_sreg_globaltimer:
    case nvvm_read_ptx_sreg_globaltimer_lo:
      return read_clock(builder, call.getType());
    case trap:
    case debugtrap:
      return ir::call_runtime(builder, abi::trap, builder.getVoidTy());
    case nvvm_isspacep_global:
      return test_memory_kind(builder, call.getArgOperand(0), MemoryKind::global);
    case nvvm_isspacep_shared:
      return test_memory_kind(builder, call.getArgOperand(0), MemoryKind::shared);
    case nvvm_isspacep_local:
      return test_memory_kind(builder, call.getArgOperand(0), MemoryKind::local);
    case nvvm_isspacep_const:
      return test_memory_kind(builder, call.getArgOperand(0), MemoryKind::constant);
    case nvvm_ldu_global_f:
    case nvvm_ldu_global_i:
    case nvvm_ldu_global_p:
      return builder.CreateLoad(call.getType(), call.getArgOperand(0));
    default:
      return lower_scoped_atomic(builder, call);
  }
}

void lower_scope(Instruction& instruction) {
  const auto scope = getAtomicSyncScopeID(&instruction);
  if (!scope || *scope == SyncScope::SingleThread) return;
  const bool in_block = instruction.getContext().getSyncScopeName(*scope) == "block";
  setAtomicSyncScopeID(&instruction, in_block ? SyncScope::SingleThread : SyncScope::System);
}

void return_at_exits(Function& kernel) {
  for (BasicBlock& block : kernel) {
    const auto exit = find_if(
        block, [](Instruction& candidate) { return ir::intrinsic_of(candidate) == nvvm_exit; });
    if (exit == block.end()) continue;
    changeToUnreachable(&*exit);
    ReplaceInstWithInst(block.getTerminator(), ReturnInst::Create(kernel.getContext()));
  }
}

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

std::optional<MemoryKind> known_memory_kind(const Value* pointer) {
  const Value* object = getUnderlyingObject(pointer);
  if (isa<AllocaInst>(object)) return MemoryKind::local;
  if (object->getType()->getPointerAddressSpace() == NVPTXAS::ADDRESS_SPACE_SHARED) {
    return MemoryKind::shared;
  }
  const auto* parameter = dyn_cast<Argument>(object);
  if (!parameter) return {};
  if (parameter->getAttributes().hasAttribute(passes::constant_memory_attribute)) {
    return MemoryKind::constant;
  }
  // The functions that have callers are recursive ones, which may be given any pointer.
  const bool is_buffer = parameter->getParent()->use_empty() && !parameter->hasByValAttr();
  return is_buffer ? std::optional(MemoryKind::global) : std::nullopt;
}

Value* test_memory_kind(IRBuilder<>& builder, Value* pointer, MemoryKind kind) {
  if (const auto known = known_memory_kind(pointer)) return builder.getInt1(known == kind);
  CallInst* found = ir::call_runtime(builder, abi::memory_kind, builder.getInt32Ty(), {pointer});
  found->setOnlyAccessesInaccessibleMemory();
  return builder.CreateICmpEQ(found, builder.getInt32(static_cast<std::uint32_t>(kind)));
}

void lower_system(Function& kernel) {
  return_at_exits(kernel);
  ir::rewrite_instructions(*kernel.getParent(), [](IRBuilder<>& builder, Instruction& instruction) {
    lower_scope(instruction);
    auto* call = dyn_cast<IntrinsicInst>(&instruction);
    return call ? lower_intrinsic(builder, *call) : nullptr;
  });
}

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
