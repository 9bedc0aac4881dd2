#pragma once

#include <fmt/format.h>

#include <memory>
#include <string>
#include <string_view>

#include "lanewise/error.h"

namespace lanewise::cli {

// A line of a job file.
struct Place {
  std::shared_ptr<const std::string> file;
  std::size_t line = 0;

  std::string to_string() const { return fmt::format("{}:{}", *file, line); }

  template <class... Args>
  [[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) const {
    throw UsageError(to_string() + ": " + fmt::format(format, std::forward<Args>(args)...));
  }

  // Runs `action`, and adds this place and `subject` to any UsageError that it throws.
  auto blame(std::string_view subject, auto action) const {
    try {
      return action();
    } catch (const UsageError& error) {
      fail("{}{}{}", subject, subject.empty() ? "" : ": ", error.what());
    }
  }
};

}  // namespace lanewise::cli
