#pragma once

// Splits any PTX into statements, without knowing its instructions: a whole module, or the
// template of an asm statement, operands such as $0 included.
//
//   @p ld.global.b32 r, [a + 4];    // guard "@p ", opcode "ld.global.b32", tokens r , [ a + 4 ]

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace lanewise::ptx {

// An instruction or a directive. Its parts point into the text.
struct Outline {
  std::string_view text;  // from the guard to the semicolon
  std::string_view guard;
  std::string_view opcode;               // with its modifiers
  std::vector<std::string_view> tokens;  // the rest: words, and single marks
  bool is_inline = false;                // LLVM has marked it as inline assembly

  // Whether the opcode is `base`, with all the modifiers in "a.b". An empty base stands for any.
  bool is(std::string_view base, std::string_view modifiers = "") const;
  bool has_token(std::string_view token) const;
};

// Labels and the braces of scopes are left out.
void scan(std::string_view text, const std::function<void(const Outline&)>& visit);

// Replaces each statement for which `edit` gives text.
std::string rewrite(std::string_view text, const std::function<std::string(const Outline&)>& edit);

// The value of the first such directive of a module's header, such as "sm_90" for ".target".
std::string_view header_value(std::string_view text, std::string_view directive);

// Drops blanks and comments.
std::string_view skip_space(std::string_view text);
// The name, number, or opcode with modifiers, with which the text starts. It may be empty.
std::string_view first_word(std::string_view text);

}  // namespace lanewise::ptx
