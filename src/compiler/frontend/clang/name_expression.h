#pragma once

#include <string>
#include <string_view>

namespace lanewise::frontend {

// The variable that instantiating_declaration declares is this, followed by its index.
inline constexpr std::string_view name_variable_prefix = "__lanewise_kernel_";

// C++ to append to a source, which instantiates the kernel that `expression` names and stores its
// address. "f(float*, int)" picks one overload of f. Throws CompileError if the expression could
// be anything more than a name.
std::string instantiating_declaration(std::string_view expression, std::size_t index);

}  // namespace lanewise::frontend
