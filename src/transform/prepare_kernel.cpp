#include "transform/prepare_kernel.h"

#include "transform/inline_calls.h"
#include "transform/load_kernel.h"
#include "transform/pass_variables.h"
#include "transform/specialize.h"

namespace lanewise::transform {
namespace {

// Inlining would turn a callee's __restrict__ into a claim that its barriers touch no memory.
void drop_restrict_in_callees(llvm::Function& kernel) {
  for (llvm::Function& function : *kernel.getParent()) {
    if (&function == &kernel || function.isDeclaration()) continue;
    for (llvm::Argument& parameter : function.args()) {
      parameter.removeAttr(llvm::Attribute::NoAlias);
    }
  }
}

// The runtime cannot see which buffers an integer leads to.
bool makes_pointers_from_integers(llvm::Module& module) {
  return llvm::any_of(module, [](llvm::Function& function) {
    return llvm::any_of(llvm::instructions(function), llvm::IsaPred<llvm::IntToPtrInst>);
  });
}

}  // namespace

PreparedKernel prepare_kernel(llvm::LLVMContext& context, const protocol::Variant& variant,
                              ConstantMemory constant_memory, bool honor_noinline) {
  PreparedKernel prepared{.module = load_kernel(context, variant.bitcode, variant.symbol)};
  prepared.kernel = prepared.module->getFunction(variant.symbol);
  drop_restrict_in_callees(*prepared.kernel);
  inline_calls(*prepared.kernel, honor_noinline);
  prepared.specialization = variant.specialization;
  if (makes_pointers_from_integers(*prepared.module)) {
    prepared.specialization.disjoint = prepared.specialization.small_buffers = false;
  }
  specialize(*prepared.kernel, prepared.specialization);
  pass_variables(prepared, constant_memory);
  return prepared;
}

}  // namespace lanewise::transform
