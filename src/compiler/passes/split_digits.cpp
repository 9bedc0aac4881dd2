#include "passes/split_digits.h"

#include "ir/control_edits.h"

namespace lanewise::passes {

using namespace llvm;
using namespace PatternMatch;

bool split_digits(Function& function) {
  bool has_changed = false;
  for (Instruction& division : make_early_inc_range(instructions(function))) {
    Value* high = nullptr;
    Value* low = nullptr;
    const APInt* factor = nullptr;
    const APInt* divisor = nullptr;
    const auto sum = m_c_NUWAdd(m_NUWMul(m_Value(high), m_APInt(factor)), m_Value(low));
    const bool is_quotient = match(&division, m_UDiv(sum, m_APInt(divisor)));
    if (!(is_quotient || match(&division, m_URem(sum, m_APInt(divisor)))) || divisor->isZero() ||
        !factor->urem(*divisor).isZero()) {
      continue;
    }
    IRBuilder<> builder(&division);
    Value* by = division.getOperand(1);
    ir::replace(division, is_quotient ? builder.CreateNUWAdd(
                                            builder.CreateNUWMul(
                                                high, builder.getInt(factor->udiv(*divisor))),
                                            builder.CreateUDiv(low, by))
                                      : builder.CreateURem(low, by));
    has_changed = true;
  }
  return has_changed;
}

}  // namespace lanewise::passes
