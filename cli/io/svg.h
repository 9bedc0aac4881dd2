#pragma once

#include <string>
#include <string_view>

namespace lanewise::cli {

// Lays out a graph with Graphviz's `dot`. Throws a UsageError if that is missing or fails.
std::string draw_svg(std::string_view dot);

}  // namespace lanewise::cli
