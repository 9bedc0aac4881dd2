#pragma once

#include <cstdint>

// Where a kernel adds atomically to more places than its own table holds, each OS thread adds to a
// private copy of the buffer's start. The library applies those once the thread leaves the launch.

namespace lanewise::cpu::abi {

enum class TotalType : std::uint32_t { int32, int64, float32, float64 };

// Begins with the totals, each at the offset of its place in the buffer. A float's sign is flipped,
// so that zeroed memory holds -0, which changes no sum.
inline constexpr std::uint32_t totals_bytes = 16 << 20;
// Then follows a byte for every so many, which is set if they have been added to.
inline constexpr std::uint32_t bytes_per_mark = 64;

// std::byte*(std::byte* buffer, TotalType): the thread's copy, or null if it can have none.
inline constexpr const char* private_totals = "lanewise_private_totals";

}  // namespace lanewise::cpu::abi
