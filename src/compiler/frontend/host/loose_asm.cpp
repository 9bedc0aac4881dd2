#include "frontend/host/loose_asm.h"

#include <llvm/ADT/StringExtras.h>

#include "frontend/host/tokens.h"

namespace lanewise::frontend {

using namespace clang;

void AsmMender::mend(Token& token) {
  if (token.is(tok::kw_asm)) {
    part_ = Part::qualifiers;
    depth_ = 0;
    has_escapes_ = follows_operand_ = false;
  }
  if (part_ == Part::outside) return;
  depth_ += token.is(tok::l_paren) - token.is(tok::r_paren);
  const bool follows_operand = std::exchange(follows_operand_, token.is(tok::r_paren));

  if (part_ == Part::qualifiers) {
    if (depth_ > 0) part_ = Part::text;
  } else if (depth_ == 0) {
    // Clang undoes escapes only in a statement that has a list of operands, however empty.
    if (part_ == Part::text && has_escapes_) insert_before(preprocessor_, token, tok::colon);
    part_ = Part::outside;
  } else if (token.isOneOf(tok::colon, tok::coloncolon)) {
    part_ = Part::operands;
  } else if (token.is(tok::string_literal) && depth_ == 1) {
    if (part_ == Part::text) escape_registers(token);
    // lower_builtins pastes the string that such an operand points to.
    if (part_ == Part::operands && preprocessor_.getSpelling(token) == R"("C")") {
      respell(token, R"("X")");
    }
    if (part_ == Part::operands && follows_operand) insert_before(preprocessor_, token, tok::comma);
  }
}

void AsmMender::escape_registers(Token& text) {
  const std::string written = preprocessor_.getSpelling(text);
  std::string mended;
  bool is_escape = false;
  for (const char letter : written) {
    if (is_escape && (llvm::isAlpha(letter) || letter == '_')) mended += '%';
    mended += letter;
    is_escape = !is_escape && letter == '%';
  }
  if (mended == written) return;
  has_escapes_ = true;
  respell(text, mended);
}

void AsmMender::respell(Token& literal, StringRef spelling) {
  literal.clearFlag(Token::NeedsCleaning);
  preprocessor_.CreateString(spelling, literal, literal.getLocation(), literal.getLocation());
}

}  // namespace lanewise::frontend
