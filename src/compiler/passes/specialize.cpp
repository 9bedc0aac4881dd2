#include "passes/specialize.h"

#include <llvm/IR/ConstantRange.h>

#include "analysis/parameters.h"
#include "analysis/texture_calls.h"

namespace lanewise::passes {
namespace {

using namespace llvm;

void fix_extent(Module& module, Intrinsic::ID index, Intrinsic::ID size, std::int64_t extent) {
  if (extent == 0) return;
  for (const Intrinsic::ID id : {index, size}) {
    Function* reader = Intrinsic::getDeclarationIfExists(&module, id);
    if (!reader) continue;
    for (User* user : make_early_inc_range(reader->users())) {
      auto* call = cast<CallInst>(user);
      if (id == index && extent > 1) {
        call->removeRetAttr(Attribute::Range);
        call->addRangeRetAttr(ConstantRange(APInt(32, 0), APInt(32, extent)));
      } else {
        call->replaceAllUsesWith(ConstantInt::get(call->getType(), id == size ? extent : 0));
        call->eraseFromParent();
      }
    }
  }
}

// Whether another thread's writes may become visible here.
bool orders_memory(const Instruction& instruction) {
  if (const auto* call = dyn_cast<CallInst>(&instruction)) {
    const Function* callee = call->getCalledFunction();
    if (callee && analysis::is_texture_function(callee->getName())) return false;
    return !call->onlyAccessesInaccessibleMemOrArgMem() && !call->doesNotReturn();
  }
  if (const auto* update = dyn_cast<AtomicRMWInst>(&instruction)) {
    return isStrongerThanMonotonic(update->getOrdering());
  }
  return instruction.isAtomic() || instruction.isVolatile();
}

// LLVM takes `noalias` to mean that a barrier leaves the memory alone, so where threads exchange
// data it is true only of memory that none of them writes, even if the source says __restrict__.
void mark_pointers(Function& kernel, const protocol::Specialization& specialization) {
  const bool threads_exchange_data = any_of(instructions(kernel), orders_memory);
  for (Argument& parameter : kernel.args()) {
    if (!parameter.getType()->isPointerTy() || parameter.hasByValAttr()) continue;
    if (specialization.aligned) {
      parameter.addAttr(Attribute::getWithAlignment(kernel.getContext(), Align(16)));
    }
    const bool unique = specialization.disjoint || parameter.hasNoAliasAttr();
    const bool read_only = analysis::is_only_loaded(parameter);
    parameter.removeAttr(Attribute::NoAlias);
    if (unique && (read_only || !threads_exchange_data)) parameter.addAttr(Attribute::NoAlias);
    if (read_only && !parameter.onlyReadsMemory()) parameter.addAttr(Attribute::ReadOnly);
  }
}

}  // namespace

void specialize(Function& kernel, const protocol::Specialization& specialization) {
  using namespace Intrinsic;
  Module& module = *kernel.getParent();
  fix_extent(module, nvvm_read_ptx_sreg_tid_x, nvvm_read_ptx_sreg_ntid_x, specialization.block.x);
  fix_extent(module, nvvm_read_ptx_sreg_tid_y, nvvm_read_ptx_sreg_ntid_y, specialization.block.y);
  fix_extent(module, nvvm_read_ptx_sreg_tid_z, nvvm_read_ptx_sreg_ntid_z, specialization.block.z);
  mark_pointers(kernel, specialization);
}

}  // namespace lanewise::passes
