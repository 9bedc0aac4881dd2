#pragma once

#include <llvm/IR/IntrinsicInst.h>

#include "analysis/launch_forms.h"

namespace lanewise::analysis {

// Finds the form of one instruction from those of its operands.
//
//   i * 4 + 2, where i is 256 * block + thread      1024 * block + 4 * thread + 2
//
// What is not affine, such as a loaded value, becomes a new atom with the bounds of its type.
class FormBuilder {
 public:
  FormBuilder(LaunchForms& launch, const llvm::Instruction& instruction, const Facts& facts)
      : launch_(launch), atoms_(launch.atoms_), instruction_(instruction), facts_(facts) {}

  Affine build();

 private:
  struct Choice {
    const llvm::Value* value;
    Facts facts;
  };

  struct Number {
    Affine form;
    Facts facts;
  };

  std::optional<Affine> by_operation();
  std::optional<Affine> folded() const;
  std::optional<Affine> decided() const;
  std::optional<Affine> product();
  std::optional<Affine> division(Wide divisor, bool is_signed, bool wants_remainder);
  std::optional<Affine> joined_bits() const;
  std::optional<Affine> by_constant();
  std::optional<Affine> address();
  std::optional<Affine> extremum(const llvm::MinMaxIntrinsic& call);
  std::optional<Affine> selection();
  std::optional<Affine> join(const llvm::PHINode& phi);
  std::optional<Affine> one_of(llvm::ArrayRef<Choice> choices);
  std::optional<Affine> between_two(const Number& a, const Number& b) const;
  Affine near(const Affine& usual, Interval range, llvm::ArrayRef<Number> numbers);

  Affine operand(unsigned index) const;
  Affine extended(const llvm::Value* value, bool is_signed);
  Affine unknown(Interval range, std::optional<Affine> typical = {});
  unsigned bits() const;

  LaunchForms& launch_;
  Atoms& atoms_;
  const llvm::Instruction& instruction_;
  const Facts& facts_;
};

}  // namespace lanewise::analysis
