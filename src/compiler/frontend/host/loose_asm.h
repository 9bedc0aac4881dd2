#pragma once

#include <clang/Lex/Preprocessor.h>

namespace lanewise::frontend {

// Mends what nvcc takes in an asm statement and Clang does not: a register's name after a single
// percent sign, as in "%laneid", operands with no comma between them, and the constraint "C".
class AsmMender {
 public:
  explicit AsmMender(clang::Preprocessor& preprocessor) : preprocessor_(preprocessor) {}

  // Takes each token on its way to the parser.
  void mend(clang::Token& token);

 private:
  enum class Part { outside, qualifiers, text, operands };

  void escape_registers(clang::Token& text);
  void respell(clang::Token& literal, llvm::StringRef spelling);

  clang::Preprocessor& preprocessor_;
  Part part_ = Part::outside;
  int depth_ = 0;  // of parentheses
  bool has_escapes_ = false;
  bool follows_operand_ = false;
};

}  // namespace lanewise::frontend
