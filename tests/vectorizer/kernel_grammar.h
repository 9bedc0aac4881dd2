#pragma once

#include <cstddef>
#include <string_view>
#include <vector>

namespace lanewise::test {

// In a production, `$X` stands for an expansion of rule X, `#` for a digit, `@` for a name that is
// new in that production, and `\` for the innermost loop's counter. After a backquote, that counter
// is `@`. The first few productions of each rule are the ones that end the recursion.
struct Rule {
  std::size_t leaves;
  std::vector<std::string_view> productions;
};

const Rule& rule_for(char symbol);

// The rules for expressions. Their values are bounded only if they nest at most this deep.
inline constexpr std::string_view expression_rules = "UICEQFD";
inline constexpr int max_expression_depth = 3;

// What the productions' names mean: a kernel is these two with statements between them.
extern const std::string_view kernel_prologue;
extern const std::string_view kernel_epilogue;

}  // namespace lanewise::test
