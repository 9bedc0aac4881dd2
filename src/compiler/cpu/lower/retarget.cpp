#include "cpu/lower/retarget.h"

#include <llvm/IR/AttributeMask.h>

#include "analysis/parameters.h"
#include "cpu/x86/x86.h"
#include "ir/control_edits.h"

namespace lanewise::cpu {
namespace {

using namespace llvm;

void retarget(Function& function) {
  for (const char* attribute : {"target-cpu", "target-features", "frame-pointer",
                                "denormal-fp-math", "denormal-fp-math-f32"}) {
    function.removeFnAttr(attribute);
  }
  function.removeFnAttr(Attribute::UWTable);
  function.setDoesNotThrow();
  set_target_attributes(function);
  if (function.getCallingConv() == CallingConv::PTX_Kernel) function.setCallingConv(CallingConv::C);
  for (Instruction& instruction : instructions(function)) {
    if (isa<FPMathOperator>(instruction)) instruction.copyFastMathFlags(FastMathFlags());
  }
}

void pass_by_reference(Argument& parameter, llvm::Type* type, Align alignment) {
  Function& kernel = *parameter.getParent();
  const std::uint64_t size = kernel.getDataLayout().getTypeAllocSize(type);
  if (!analysis::is_only_loaded(parameter)) ir::copy_to_local(parameter);
  kernel.removeParamAttrs(parameter.getArgNo(), AttributeMask(parameter.getAttributes()));
  AttrBuilder attributes(kernel.getContext());
  attributes.addAttribute(Attribute::NoAlias).addAttribute(Attribute::ReadOnly);
  attributes.addAttribute(Attribute::NoUndef).addAlignmentAttr(alignment);
  parameter.addAttrs(attributes.addDereferenceableAttr(size));
}

}  // namespace

void retarget(Module& module, const TargetMachine& machine) {
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());
  for (Function& function : module) {
    if (!function.isDeclaration()) retarget(function);
  }
}

std::vector<PackedParameter> lay_out_parameters(Function& kernel) {
  const auto places = analysis::packed_places(kernel);
  std::vector<PackedParameter> packed;
  for (Argument& parameter : kernel.args()) {
    llvm::Type* by_value = parameter.getParamByValType();
    if (by_value) {
      pass_by_reference(
          parameter, by_value,
          kernel.getDataLayout().getValueOrABITypeAlignment(parameter.getParamAlign(), by_value));
    }
    packed.push_back({places[parameter.getArgNo()], by_value != nullptr});
  }
  return packed;
}

}  // namespace lanewise::cpu
