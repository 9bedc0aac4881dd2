#include "frontend/host/tokens.h"

#include <clang/Basic/IdentifierTable.h>

#include <algorithm>

namespace lanewise::frontend {

using namespace clang;

void Tokens::add(const Token& token) {
  if (!token.isAnnotation() && is_users(token.getLocation())) tokens_.push_back(token);
}

Tokens::Span Tokens::within(SourceRange range) const {
  if (range.isInvalid()) return {};
  const auto order = [&](SourceLocation a, SourceLocation b) { return is_before(a, b); };
  const auto first =
      std::ranges::lower_bound(tokens_, range.getBegin(), order, &Token::getLocation);
  return {first, std::ranges::upper_bound(first, tokens_.end(), range.getEnd(), order,
                                          &Token::getLocation)};
}

Tokens::Span Tokens::statement_at(SourceLocation place) const {
  if (!is_users(place)) return {};
  const auto is_boundary = [](const Token& token) {
    return token.isOneOf(tok::semi, tok::l_brace, tok::r_brace);
  };
  const auto middle = std::ranges::partition_point(
      tokens_, [&](const Token& token) { return is_before(token.getLocation(), place); });
  const auto first = std::find_if(std::reverse_iterator(middle), tokens_.rend(), is_boundary);
  const auto last = std::find_if(middle, tokens_.end(), is_boundary);
  return {first.base(), last == tokens_.end() ? last : last + 1};
}

Tokens::Span Tokens::declaration_at(SourceLocation place) const {
  const Span head = statement_at(place);
  if (head.empty()) return head;
  const Token* last = &head.back();
  for (int depth = 0; last != &tokens_.back(); ++last) {
    depth += last->is(tok::l_brace) - last->is(tok::r_brace);
    if (depth < 0 || (depth == 0 && last->is(tok::semi))) break;
  }
  return {head.data(), last + 1};
}

bool has_token(Tokens::Span tokens, tok::TokenKind kind) {
  return std::ranges::count(tokens, kind, &Token::getKind) > 0;
}

bool has_attribute(Tokens::Span tokens, llvm::StringRef name) {
  constexpr std::size_t distance = 3;  // from the keyword, across two parentheses
  for (std::size_t index = distance; index < tokens.size(); ++index) {
    const IdentifierInfo* found = identifier_of(tokens[index]);
    if (found && found->getName() == name && tokens[index - distance].is(tok::kw___attribute)) {
      return true;
    }
  }
  return false;
}

bool has_device_keyword(Tokens::Span tokens) {
  return has_attribute(tokens, "global") || has_attribute(tokens, "device") ||
         has_attribute(tokens, "constant");
}

void insert_before(clang::Preprocessor& preprocessor, clang::Token& token,
                   clang::tok::TokenKind kind) {
  const clang::Token original = token;
  token.startToken();
  token.setKind(kind);
  token.setLocation(original.getLocation());
  // A parser that is trying one reading will take the tokens again, from the cache.
  if (preprocessor.IsPreviousCachedToken(original)) preprocessor.ReplacePreviousCachedToken(token);
  preprocessor.EnterToken(original, /*IsReinject=*/true);
}

}  // namespace lanewise::frontend
