#include "frontend/name_expression.h"

#include <fmt/format.h>
#include <llvm/ADT/StringExtras.h>

#include "lanewise/error.h"

namespace lanewise::frontend {
namespace {

// Without braces, semicolons, quotes, comments and directives, and with its brackets balanced,
// text can neither define anything nor leave the parentheses that it is put in.
bool stays_an_expression(llvm::StringRef text) {
  int depth = 0;
  for (const char letter : text) {
    const bool is_allowed = llvm::isAlnum(letter) || !llvm::isASCII(letter) ||
                            llvm::StringRef("_:<>,*&()[]+-.!=|~^?/ ").contains(letter);
    depth += (letter == '(') - (letter == ')');
    if (!is_allowed || depth < 0) return false;
  }
  return depth == 0 && !text.empty() && !text.contains("//") && !text.contains("/*");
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
  text.consume_front("&");
  if (!stays_an_expression(text)) {
    throw CompileError(fmt::format("'{}' is not the name of a kernel", expression));
  }
  const std::size_t split = parameters_start(text);
  const std::string type = split == text.size()
                               ? "auto"
                               : fmt::format("__lanewise::type<void{}>", text.substr(split).str());
  return fmt::format("\n\n#line 1 \"<kernel name>\"\n{}* const {}{} = (\n#line 1\n{}\n);\n", type,
                     name_variable_prefix, index, text.take_front(split).str());
}

}  // namespace lanewise::frontend
