#pragma once

#include <clang/Basic/SourceManager.h>
#include <clang/Lex/Preprocessor.h>

#include <span>
#include <vector>

namespace lanewise::frontend {

// The user's code after preprocessing. Clang drops what it cannot parse from the syntax tree, so
// only the tokens can tell that something is gone.
class Tokens {
 public:
  using Span = std::span<const clang::Token>;

  explicit Tokens(const clang::SourceManager& sources) : sources_(sources) {}

  // Keeps a token unless it is in a system header.
  void add(const clang::Token& token);

  Span all() const { return tokens_; }
  Span within(clang::SourceRange range) const;

  // The tokens around `place`, up to the nearest semicolon or brace on each side: a simple
  // statement, or the head of a definition.
  Span statement_at(clang::SourceLocation place) const;

  // The same, but on across any braces to the semicolon that ends a declaration.
  Span declaration_at(clang::SourceLocation place) const;

  bool is_before(clang::SourceLocation a, clang::SourceLocation b) const {
    return a != b && sources_.isBeforeInTranslationUnit(a, b);
  }
  bool contains(clang::SourceRange range, clang::SourceLocation place) const {
    return range.isValid() && !is_before(place, range.getBegin()) &&
           !is_before(range.getEnd(), place);
  }
  bool is_users(clang::SourceLocation place) const {
    return place.isValid() && !sources_.isInSystemHeader(place);
  }

 private:
  const clang::SourceManager& sources_;
  std::vector<clang::Token> tokens_;
};

inline clang::SourceRange range_of(Tokens::Span tokens) {
  if (tokens.empty()) return {};
  return {tokens.front().getLocation(), tokens.back().getLocation()};
}

// Null for any other kind of token.
inline const clang::IdentifierInfo* identifier_of(const clang::Token& token) {
  return token.is(clang::tok::identifier) ? token.getIdentifierInfo() : nullptr;
}

bool has_token(Tokens::Span tokens, clang::tok::TokenKind kind);

// Whether the tokens spell `__attribute__((name))`.
bool has_attribute(Tokens::Span tokens, llvm::StringRef name);

// Whether they spell __global__, __device__ or __constant__.
bool has_device_keyword(Tokens::Span tokens);

// For a token on its way to the parser, which then gets a new one first.
void insert_before(clang::Preprocessor& preprocessor, clang::Token& token,
                   clang::tok::TokenKind kind);

}  // namespace lanewise::frontend
