#pragma once

#include <algorithm>
#include <cstddef>

namespace lanewise {

// A string literal as a template's argument.
template <std::size_t size>
struct Literal {
  consteval Literal(const char (&given)[size]) { std::ranges::copy(given, text); }

  char text[size]{};
};

}  // namespace lanewise
