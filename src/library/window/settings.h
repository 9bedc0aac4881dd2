#pragma once

#include <string_view>

namespace lanewise::window {

enum class Mode {
  off,
  automatic,
  always,  // for tests: it waits for each plan, and keeps it even if it is slower
};

// As LANEWISE_FUSE says. Throws a UsageError if that is no mode.
Mode mode();

// Prints a line if LANEWISE_FUSE_LOG is set.
void log(std::string_view text);

}  // namespace lanewise::window
