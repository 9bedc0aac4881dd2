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

// As LANEWISE_FUSE_LOG says. If it is not, `log` prints nothing.
bool is_logging();
void log(std::string_view text);

}  // namespace lanewise::window
