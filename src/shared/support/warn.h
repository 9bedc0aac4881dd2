#pragma once

#include <fmt/format.h>

#include <cstdio>
#include <string_view>

namespace lanewise {

inline void warn(std::string_view message) {
  std::fputs(fmt::format("lanewise: warning: {}\n", message).c_str(), stderr);
}

}  // namespace lanewise
