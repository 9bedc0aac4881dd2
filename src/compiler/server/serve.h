#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace lanewise::compiler {

// From a request type's name to the function that turns its bytes into the reply's.
using Handlers = std::map<std::string, std::function<std::string(std::string_view)>>;

// Answers the parent's requests, one at a time, and ends the process when the parent goes away.
[[noreturn]] void serve(const Handlers& handlers);

}  // namespace lanewise::compiler
