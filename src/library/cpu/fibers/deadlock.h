#pragma once

#include <fmt/format.h>

namespace lanewise::cpu {

// After this many rounds in which a block's threads only repeat polls of its own memory, they will
// do so for ever. One round is no proof, since a failed exchange may itself change that memory.
inline constexpr unsigned idle_rounds_of_deadlock = 64;

inline std::string describe_deadlock(const char* line) {
  return fmt::format("deadlock: threads wait at {} for something that none of their block will do",
                     line);
}

}  // namespace lanewise::cpu
