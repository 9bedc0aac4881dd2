#pragma once

#include <cstdint>

#include "cpu/fibers/warp_operations.h"

namespace lanewise::cpu::check {

// A thread of a grid: its block's linear index, and below that its own within the block.
using ThreadId = std::uint64_t;

inline constexpr unsigned rank_bits = 10;

constexpr ThreadId thread_id(std::uint64_t block, unsigned rank) {
  return block << rank_bits | rank;
}
constexpr std::uint64_t block_of(ThreadId thread) { return thread >> rank_bits; }
constexpr std::uint64_t warp_of(ThreadId thread) { return thread / warp_size; }
constexpr unsigned rank_of(ThreadId thread) { return thread % (1U << rank_bits); }
constexpr unsigned lane_of(ThreadId thread) { return thread % warp_size; }

// A thread at an instruction. Site 0 stands for nobody.
struct Actor {
  ThreadId thread : 42 = 0;
  std::uint64_t site : 22 = 0;

  explicit operator bool() const { return site != 0; }
};

// Threads take turns, so one counter orders everything. It advances at each synchronisation.
using Tick = std::uint64_t;

struct Access {
  Actor actor;
  Tick tick = 0;
};

}  // namespace lanewise::cpu::check
