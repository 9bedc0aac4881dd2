#pragma once

#include <fmt/format.h>

#include <charconv>
#include <cstdlib>
#include <filesystem>
#include <string_view>

#include "lanewise/error.h"

namespace lanewise {

// An environment variable, or nothing.
inline std::string_view setting(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

template <class Number>
Number number_setting(const char* name, Number fallback) {
  const std::string_view text = setting(name);
  if (text.empty()) return fallback;
  Number number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc() || end != text.end() || text.starts_with('-')) {
    throw UsageError(fmt::format("{} is '{}'; use a whole number, with no unit", name, text));
  }
  return number;
}

// Empty unless the compiler is to show its work. It must then be asked, not the cache.
inline std::string dump_folder() {
  const std::string_view folder = setting("LANEWISE_DUMP");
  return folder.empty() ? "" : std::filesystem::absolute(folder).string();
}

}  // namespace lanewise
