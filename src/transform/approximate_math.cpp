#include "transform/approximate_math.h"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicsNVPTX.h>
#include <llvm/IR/PatternMatch.h>

namespace lanewise::transform {
namespace {

using namespace llvm;

void use_fast_functions(Module& module) {
  for (const std::string name :
       {"sinf", "cosf", "tanf", "expf", "exp10f", "logf", "log2f", "log10f", "powf", "tanhf"}) {
    Function* precise = module.getFunction("__nv_" + name);
    if (!precise) continue;
    FunctionCallee fast = module.getOrInsertFunction(
        "__nv_fast_" + name, precise->getFunctionType(), precise->getAttributes());
    precise->replaceAllUsesWith(fast.getCallee());
  }
}

Value* emit_fast_division(IRBuilder<>& builder, Instruction& division) {
  Type* type = division.getType();
  FunctionCallee callee =
      division.getModule()->getOrInsertFunction("__nv_fast_fdividef", type, type, type);
  auto* function = cast<Function>(callee.getCallee());
  function->setDoesNotAccessMemory();
  function->setDoesNotThrow();
  function->setWillReturn();
  function->setSpeculatable();
  return builder.CreateCall(callee, {division.getOperand(0), division.getOperand(1)});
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
    return emit_fast_division(builder, instruction);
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

}  // namespace lanewise::transform
