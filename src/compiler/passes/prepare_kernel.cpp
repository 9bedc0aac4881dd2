#include "passes/prepare_kernel.h"

#include "analysis/texture_calls.h"
#include "ir/operations.h"
#include "passes/check_local_memory.h"
#include "passes/inline_calls.h"
#include "passes/load_kernel.h"
#include "passes/pad_block.h"
#include "passes/pass_variables.h"
#include "passes/specialize.h"

namespace lanewise::passes {
namespace {

// Locals, arguments and the binary's constants hold only pointers that the runtime has seen.
bool holds_known_pointers(const llvm::Value* address) {
  const llvm::Value* object = llvm::getUnderlyingObject(address);
  if (const auto* parameter = dyn_cast<llvm::Argument>(object)) return parameter->hasByValAttr();
  if (const auto* global = dyn_cast<llvm::GlobalVariable>(object)) {
    return global->isConstant() && global->hasLocalLinkage();
  }
  return isa<llvm::AllocaInst>(object);
}

// Inline PTX needs no cast to use an integer as an address.
bool may_address_by_integer(const llvm::Instruction& instruction) {
  const auto* call = dyn_cast<llvm::CallInst>(&instruction);
  return call && ir::has(*call, ir::addresses) &&
         any_of(call->args(), [](const llvm::Value* operand) {
           return operand->getType()->isIntegerTy(64) && !isa<llvm::PtrToIntInst>(operand);
         });
}

// Whether the kernel may reach a buffer through an integer, or a pointer that it finds in memory.
bool finds_other_pointers(const llvm::Module& module) {
  bool loads_pointers = false;
  bool copies_unknown_bytes = false;
  for (const llvm::Function& function : module) {
    for (const llvm::Instruction& instruction : llvm::instructions(function)) {
      if (isa<llvm::IntToPtrInst>(instruction) || may_address_by_integer(instruction)) return true;
      if (const auto* copy = dyn_cast<llvm::MemTransferInst>(&instruction)) {
        copies_unknown_bytes |= !holds_known_pointers(copy->getSource());
      } else if (isa<llvm::LoadInst>(instruction) && instruction.getType()->isPointerTy()) {
        if (!holds_known_pointers(instruction.getOperand(0))) return true;
        loads_pointers = true;
      }
    }
  }
  return loads_pointers && copies_unknown_bytes;
}

}  // namespace

void drop_restrict_in_callees(llvm::Function& kernel) {
  for (llvm::Function& function : *kernel.getParent()) {
    if (&function == &kernel || function.isDeclaration()) continue;
    for (llvm::Argument& parameter : function.args()) {
      parameter.removeAttr(llvm::Attribute::NoAlias);
    }
  }
}

PreparedKernel prepare_kernel(llvm::LLVMContext& context, const protocol::Variant& variant,
                              ConstantMemory constant_memory, bool honor_noinline) {
  PreparedKernel prepared{.module = load_kernel(context, variant.code.bitcode, variant.symbol)};
  prepared.kernel = prepared.module->getFunction(variant.symbol);
  drop_restrict_in_callees(*prepared.kernel);
  inline_calls(*prepared.kernel, honor_noinline);
  check_local_memory(*prepared.module);
  if (variant.is_padded) prepared.kernel = &pad_block(*prepared.kernel);
  prepared.specialization = variant.specialization;
  if (!analysis::specialize_textures(*prepared.kernel, variant.specialization.textures) ||
      finds_other_pointers(*prepared.module)) {
    prepared.specialization.disjoint = prepared.specialization.small_buffers = false;
  }
  specialize(*prepared.kernel, prepared.specialization);
  pass_variables(prepared, constant_memory);
  return prepared;
}

}  // namespace lanewise::passes
