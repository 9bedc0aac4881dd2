#include "ir/rewrite.h"

#include "ir/source_line.h"
#include "lanewise/error.h"

namespace lanewise::ir {

using namespace llvm;

void rewrite_instructions(Function& function, Rewriter rewriter) {
  IRBuilder<> builder(function.getContext());
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    builder.SetInsertPoint(&instruction);
    Value* replacement = rewriter(builder, instruction);
    if (!replacement) continue;
    if (!instruction.use_empty()) instruction.replaceAllUsesWith(replacement);
    instruction.eraseFromParent();
  }
}

void rewrite_instructions(Module& module, Rewriter rewriter) {
  for (Function& function : module) rewrite_instructions(function, rewriter);
}

CallInst* call_runtime(IRBuilder<>& builder, const char* name, Type* result,
                       ArrayRef<Value*> arguments) {
  const auto types = map_to_vector(arguments, [](Value* value) { return value->getType(); });
  FunctionCallee callee = builder.GetInsertBlock()->getModule()->getOrInsertFunction(
      name, FunctionType::get(result, types, false));
  cast<Function>(callee.getCallee())->setDoesNotThrow();
  return builder.CreateCall(callee, arguments);
}

Intrinsic::ID intrinsic_of(const Instruction& instruction) {
  const auto* call = dyn_cast<IntrinsicInst>(&instruction);
  return call ? call->getIntrinsicID() : Intrinsic::not_intrinsic;
}

void refuse(const Instruction& instruction, std::string_view construct) {
  throw CompileError(fmt::format("{}: error: {} is not supported on the CPU",
                                 source_line(instruction), construct));
}

}  // namespace lanewise::ir
