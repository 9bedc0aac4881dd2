#include "passes/form_fmas.h"

namespace lanewise::passes {
namespace {

using namespace llvm;

Value* emit_fma(Instruction& sum, unsigned product_index, const LoopInfo& loops) {
  using namespace PatternMatch;
  const bool is_difference = sum.getOpcode() == Instruction::FSub;
  bool is_negated = is_difference && product_index == 1;
  Value* operand = sum.getOperand(product_index);
  while (match(operand, m_FNeg(m_Value(operand)))) is_negated = !is_negated;

  auto* product = dyn_cast<Instruction>(operand);
  if (!product || product->getOpcode() != Instruction::FMul || !product->hasAllowContract() ||
      loops.getLoopFor(product->getParent()) != loops.getLoopFor(sum.getParent())) {
    return nullptr;
  }
  IRBuilder<> builder(&sum);
  Value* factor = product->getOperand(0);
  Value* addend = sum.getOperand(1 - product_index);
  if (is_negated) factor = builder.CreateFNeg(factor);
  if (is_difference && product_index == 0) addend = builder.CreateFNeg(addend);
  return builder.CreateFMA(factor, product->getOperand(1), addend);
}

void fuse_products(Function& function) {
  const LoopInfo loops{DominatorTree(function)};
  SmallVector<WeakTrackingVH> replaced;
  for (Instruction& sum : instructions(function)) {
    if (!is_contained({Instruction::FAdd, Instruction::FSub}, sum.getOpcode()) ||
        !sum.hasAllowContract()) {
      continue;
    }
    Value* fma = emit_fma(sum, 0, loops);
    if (!fma) fma = emit_fma(sum, 1, loops);
    if (!fma) continue;
    sum.replaceAllUsesWith(fma);
    replaced.emplace_back(&sum);
  }
  RecursivelyDeleteTriviallyDeadInstructions(replaced);
}

}  // namespace

void form_fmas(Module& module, bool enabled) {
  for (Function& function : module) {
    if (enabled && !function.isDeclaration()) fuse_products(function);
    for (Instruction& instruction : instructions(function)) {
      if (isa<FPMathOperator>(instruction)) instruction.setHasAllowContract(false);
    }
  }
}

}  // namespace lanewise::passes
