#include "frontend/clang/name_expression.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include <llvm/Support/Regex.h>
#include "lanewise/error.h"

namespace lanewise::frontend {
namespace {

// The text with a blank in place of each character literal, such as ')' or '\''.
std::string without_characters(llvm::StringRef text) {
  static const llvm::Regex literal(R"('([^'\\[:cntrl:]]|\\[^[:cntrl:]][0-9a-fA-F]*)')");
  std::string plain = text.str();
  for (llvm::SmallVector<llvm::StringRef> found; literal.match(plain, &found);) {
    plain.replace(found[0].data() - plain.data(), found[0].size(), found[0].size(), ' ');
  }
  return plain;
}

// Without braces, semicolons, quotes, comments and directives, and with its brackets balanced,
// text can neither define anything nor leave the parentheses that it is put in.
bool stays_an_expression(llvm::StringRef text) {
  int depth = 0;
  for (const char letter : text) {
    const bool is_allowed = llvm::isAlnum(letter) || !llvm::isASCII(letter) ||
                            llvm::StringRef("_:<>,*&()[]+-.!=|~^?/% ").contains(letter);
    depth += (letter == '(') - (letter == ')');
    if (!is_allowed || depth < 0) return false;
  }
  return depth == 0 && !text.empty() && !text.contains("//") && !text.contains("/*") &&
         !text.contains("<%") && !text.contains("%>") && !text.contains("%:");
}

// Where the list of parameter types starts, or the end if there is none.
std::size_t parameters_start(llvm::StringRef text) {
  if (!text.ends_with(")")) return text.size();
  std::size_t at = text.size() - 1;
  for (int depth = 1; depth > 0;) {
    --at;
    depth += (text[at] == ')') - (text[at] == '(');
  }
  return at;
}

}  // namespace

std::string instantiating_declaration(std::string_view expression, std::size_t index) {
  llvm::StringRef text = llvm::StringRef(expression).trim();
  const bool takes_address = text.consume_front("&");
  const std::string plain = without_characters(text);
  if (!stays_an_expression(plain)) {
    throw CompileError(fmt::format("'{}' is not the name of a kernel", expression));
  }
  const std::size_t split = parameters_start(plain);
  const std::string type = split == text.size()
                               ? "auto"
                               : fmt::format("__lanewise::type<void{}>", text.substr(split).str());
  return fmt::format("\n\n#line 1 \"<kernel name>\"\n{}* const {}{} = {}(\n#line 1\n{}\n);\n", type,
                     name_variable_prefix, index, takes_address ? "&" : "",
                     text.take_front(split).str());
}

}  // namespace lanewise::frontend
