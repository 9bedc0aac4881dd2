#include "cuda/lower/lower_grid_sync.h"

#include "abi/grid_sync.h"

namespace lanewise::cuda {
namespace {

using namespace llvm;
using namespace llvm::Intrinsic;

// The driver gives a cooperative launch a workspace, whose second word is a counter for barriers.
// Any other launch finds zero here.
Value* workspace_address(IRBuilder<>& builder) {
  const auto half = [&](ID id) {
    return builder.CreateZExt(builder.CreateIntrinsic(id, {}), builder.getInt64Ty());
  };
  Value* high = builder.CreateShl(half(nvvm_read_ptx_sreg_envreg1), 32);
  return builder.CreateOr(high, half(nvvm_read_ptx_sreg_envreg2));
}

void emit_is_cooperative(IRBuilder<>& builder) {
  Value* has_workspace = builder.CreateIsNotNull(workspace_address(builder));
  builder.CreateRet(builder.CreateZExt(has_workspace, builder.getInt32Ty()));
}

// The blocks' contributions add up to 2^31, so the last to arrive flips the counter's top bit and
// leaves the rest of it as it was.
void emit_barrier(IRBuilder<>& builder) {
  const auto combine = [&](Instruction::BinaryOps operation, ID x, ID y, ID z) {
    const auto read = [&](ID id) { return builder.CreateIntrinsic(id, {}); };
    Value* total = read(x);
    for (const ID id : {y, z}) total = builder.CreateBinOp(operation, total, read(id));
    return total;
  };
  Value* blocks = combine(Instruction::Mul, nvvm_read_ptx_sreg_nctaid_x,
                          nvvm_read_ptx_sreg_nctaid_y, nvvm_read_ptx_sreg_nctaid_z);
  Value* is_first =
      builder.CreateIsNull(combine(Instruction::Or, nvvm_read_ptx_sreg_ctaid_x,
                                   nvvm_read_ptx_sreg_ctaid_y, nvvm_read_ptx_sreg_ctaid_z));
  Value* contribution = builder.CreateSelect(
      is_first, builder.CreateSub(builder.getInt32(0x80000001), blocks), builder.getInt32(1));
  Value* counter =
      builder.CreateIntToPtr(builder.CreateAdd(workspace_address(builder), builder.getInt64(4)),
                             builder.getPtrTy(NVPTXAS::ADDRESS_SPACE_GLOBAL));
  const SyncScope::ID device = builder.getContext().getOrInsertSyncScopeID("device");
  builder.CreateFence(AtomicOrdering::AcquireRelease, device);
  Value* before = builder.CreateAtomicRMW(AtomicRMWInst::Add, counter, contribution, Align(4),
                                          AtomicOrdering::Monotonic, device);

  Function* function = builder.GetInsertBlock()->getParent();
  BasicBlock* wait = BasicBlock::Create(builder.getContext(), "", function);
  BasicBlock* done = BasicBlock::Create(builder.getContext(), "", function);
  builder.CreateBr(wait);
  builder.SetInsertPoint(wait);
  LoadInst* now = builder.CreateAlignedLoad(builder.getInt32Ty(), counter, Align(4));
  now->setAtomic(AtomicOrdering::Acquire, device);
  builder.CreateCondBr(builder.CreateIsNeg(builder.CreateXor(now, before)), done, wait);
  builder.SetInsertPoint(done);
  builder.CreateRetVoid();
}

bool expand(Module& module, StringRef name, void (*emit_body)(IRBuilder<>&)) {
  Function* function = module.getFunction(name);
  if (!function || function->use_empty()) return false;
  IRBuilder<> builder(BasicBlock::Create(module.getContext(), "", function));
  emit_body(builder);
  for (User* call : make_early_inc_range(function->users())) {
    InlineFunctionInfo inlining;
    InlineFunction(*cast<CallBase>(call), inlining);
  }
  function->eraseFromParent();
  return true;
}

}  // namespace

bool lower_grid_sync(Module& module) {
  const bool asks = expand(module, protocol::is_cooperative_function, emit_is_cooperative);
  return expand(module, protocol::grid_barrier_function, emit_barrier) || asks;
}

}  // namespace lanewise::cuda
