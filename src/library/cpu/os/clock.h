#pragma once

#include <chrono>
#include <cstdint>

namespace lanewise::cpu {

// What clock64 returns in a kernel.
inline std::uint64_t read_clock() {
  return std::chrono::steady_clock::now().time_since_epoch() / std::chrono::nanoseconds(1);
}

}  // namespace lanewise::cpu
