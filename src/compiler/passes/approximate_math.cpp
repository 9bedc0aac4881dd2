#include "passes/approximate_math.h"

#include "ir/rewrite.h"

namespace lanewise::passes {
namespace {

using namespace llvm;

void use_fast_functions(Module& module) {
  for (const std::string name :
       {"sinf", "cosf", "tanf", "expf", "exp10f", "logf", "log2f", "log10f", "powf", "tanhf"}) {
    Function* precise = module.getFunction("__nv_" + name);
    if (!precise) continue;
    precise->replaceAllUsesWith(
        ir::declare_library_function(module, "__nv_fast_" + name, precise->getFunctionType()));
  }
}

// The headers clear `contract` on the operations that must stay correctly rounded.
Value* emit_approximation(Instruction& instruction, const Approximations& allowed) {
  using namespace PatternMatch;
  if (!instruction.getType()->isFloatTy() || !isa<FPMathOperator>(instruction) ||
      !instruction.hasAllowContract()) {
    return nullptr;
  }
  IRBuilder<> builder(&instruction);
  if (allowed.division && instruction.getOpcode() == Instruction::FDiv) {
    Type* type = instruction.getType();
    return builder.CreateCall(
        ir::declare_library_function(*instruction.getModule(), "__nv_fast_fdividef",
                                     FunctionType::get(type, {type, type}, false)),
        {instruction.getOperand(0), instruction.getOperand(1)});
  }
  if (Value* operand = nullptr;
      allowed.square_root && match(&instruction, m_Sqrt(m_Value(operand)))) {
    return builder.CreateIntrinsic(Intrinsic::nvvm_sqrt_approx_f, {operand});
  }
  return nullptr;
}

}  // namespace

void approximate_math(Module& module, const Approximations& allowed) {
  if (allowed.functions) use_fast_functions(module);
  for (Function& function : module) {
    for (Instruction& instruction : make_early_inc_range(instructions(function))) {
      if (Value* approximation = emit_approximation(instruction, allowed)) {
        instruction.replaceAllUsesWith(approximation);
        instruction.eraseFromParent();
      }
    }
  }
}

}  // namespace lanewise::passes
