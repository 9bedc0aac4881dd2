#include "fusion/emit/simplify_copy.h"

#include "ir/control_edits.h"

namespace lanewise::fusion {
namespace {

using namespace llvm;
using analysis::Affine;
using analysis::Facts;
using analysis::LaunchForms;

// Longer loops gain little from a trip count that the compiler can see.
constexpr std::int64_t max_counted_trips = 64;

std::optional<analysis::Interval> signed_range(const LaunchForms& forms, const Value* value,
                                               const Facts& facts) {
  const std::optional<Affine> number = forms.number(value, /*is_signed=*/true, facts);
  return number ? std::optional(forms.atoms().range(*number, facts)) : std::nullopt;
}

// Needs operands that are not negative.
bool never_wraps(const LaunchForms& forms, const Instruction& instruction, const Facts& facts) {
  const analysis::Wide left = signed_range(forms, instruction.getOperand(0), facts)->high;
  const analysis::Wide right = signed_range(forms, instruction.getOperand(1), facts)->high;
  const analysis::Wide most =
      instruction.getOpcode() == Instruction::Add ? left + right : left * right;
  return most <= maxIntN(instruction.getType()->getIntegerBitWidth());
}

void mark_natural(const LaunchForms& forms, const Instruction& original, Instruction& copy,
                  const Facts& facts) {
  using enum Instruction::BinaryOps;
  const unsigned opcode = original.getOpcode();
  const auto is_natural = [&](const Value* operand) {
    const std::optional<analysis::Interval> range = signed_range(forms, operand, facts);
    return range && range->low >= 0;
  };
  if (!is_contained({Add, Mul, SDiv, SRem}, opcode) || !all_of(original.operands(), is_natural))
    return;
  if (original.isIntDivRem()) {
    IRBuilder<> builder(&copy);
    copy.replaceAllUsesWith(
        builder.CreateBinOp(opcode == SDiv ? UDiv : URem, copy.getOperand(0), copy.getOperand(1)));
  } else if (never_wraps(forms, original, facts)) {
    copy.setHasNoSignedWrap();
    copy.setHasNoUnsignedWrap();
  }
}

}  // namespace

void add_knowledge(const LaunchForms& forms, const CodeCopy& copy, const Facts& facts) {
  for (const BasicBlock* block : forms.kernel().blocks) {
    const Facts all = facts + forms.reach(block).facts;
    for (const Instruction& instruction : *block) {
      if (const std::optional<bool> outcome = known_outcome(forms, instruction, facts)) {
        copy.twin(instruction)
            .replaceAllUsesWith(ConstantInt::getBool(block->getContext(), *outcome));
      } else if (instruction.isBinaryOp()) {
        mark_natural(forms, instruction, copy.twin(instruction), all);
      }
    }
  }
}

void open_loop(IRBuilder<>& builder, const LaunchForms& forms, CodeCopy& copy, const Loop& loop,
               Value* iteration) {
  BasicBlock& header = copy.twin(*loop.getHeader());
  builder.SetInsertPoint(&*header.getFirstNonPHIIt());
  for (const PHINode& phi : loop.getHeader()->phis()) {
    Value* first = copy[phi.getIncomingValueForBlock(loop.getLoopPreheader())];
    Value* step = copy[forms.kernel().steps.at(&phi)];
    Value* way = builder.CreateMul(builder.CreateZExtOrTrunc(iteration, step->getType()), step);
    ir::replace(copy.twin(phi), phi.getType()->isPointerTy() ? builder.CreatePtrAdd(first, way)
                                                             : builder.CreateAdd(first, way));
  }
  copy.twin(*loop.getLoopLatch()).getTerminator()->replaceSuccessorWith(&header, &copy.exit());
}

void count_trips(Emission& emission, const LaunchForms& forms, CodeCopy& copy, const Loop& loop) {
  if (!forms.reach(loop.getHeader()).is_possible || !loop.isLoopSimplifyForm()) return;
  const analysis::Counter& counter = forms.counter(&loop);
  const auto starts_at_thread = [&](const PHINode& phi) {
    const std::optional<Affine> form = forms.form(&phi);
    return form && form->coefficient(analysis::subindex::thread_x_low) != 0;
  };
  if (!counter.is_constant || *counter.trips > max_counted_trips ||
      none_of(loop.getHeader()->phis(), starts_at_thread)) {
    return;
  }
  IRBuilder<>& builder = emission.builder;
  BasicBlock& header = copy.twin(*loop.getHeader());
  builder.SetInsertPoint(&header.front());
  PHINode* count = builder.CreatePHI(builder.getInt32Ty(), 2);
  auto* test = cast<BranchInst>(header.getTerminator());
  builder.SetInsertPoint(test);
  const bool stays_if_true = loop.contains(loop.getHeader()->getTerminator()->getSuccessor(0));
  test->setCondition(builder.CreateICmp(stays_if_true ? CmpInst::ICMP_ULT : CmpInst::ICMP_UGE,
                                        count, emission.integer(count, *counter.trips)));
  count->addIncoming(builder.getInt32(0), &copy.twin(*loop.getLoopPreheader()));
  count->addIncoming(builder.CreateNUWAdd(count, builder.getInt32(1)),
                     &copy.twin(*loop.getLoopLatch()));
}

}  // namespace lanewise::fusion
