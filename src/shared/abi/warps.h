#pragma once

// What a block's code shares with the scheduler of its warps.
//
// The code is cut wherever a lane may have to wait. A lane that comes to cut number c stores its
// live values and parks there, and the scheduler later has region c + 1 run for it.

#include "abi/cpu.h"

namespace lanewise::cpu::abi {

inline constexpr unsigned warp_size = 32;
inline constexpr unsigned max_warps = 32;
// Code may read, and write back, this much on either side of a block's memory.
inline constexpr std::int64_t scratch_slack_bytes = 4096;

// One lane's part in a warp operation.
struct WarpRequest {
  Op operation{};
  std::uint32_t mask = 0;
  std::uint64_t value = 0;
  std::uint32_t lane = 0;   // a shuffle's source, or its distance from it
  std::uint32_t clamp = 0;  // a shuffle's last lane, and above it the bits that name a segment
  std::uint64_t result = 0;
};

enum class CutKind : std::uint32_t {
  barrier,
  warp_operation,  // some of whose lanes were missing
  wait,            // a loop that may wait, but may also just be long
  poll,            // a loop that only waits, perhaps for another block or the host
  block_poll,      // one that only this block can end
};

// Constant, in the image.
struct Cut {
  CutKind kind;
  const char* line;
};

// Some of a block's threads.
struct Lanes {
  std::uint32_t warps;  // a bit for each that has any
  std::array<std::uint32_t, max_warps> of_warp;
};

struct Queues {
  Lanes parked;
  Lanes ready;  // to run in this round; only the words of its `warps` mean anything
};

// This and the Queues of each cut are in the block's memory, and start as zeros.
struct Warps {
  std::uint32_t has_progressed;  // a lane has done more than repeat a wait
  std::uint32_t votes;           // at the barrier that is filling
  std::uint32_t last_votes;
  std::uint32_t next_cut;
  std::uint32_t idle_rounds;
  std::array<std::uint32_t, max_warps> live;  // the lanes that have not returned
};

// uint32_t(Warps*, Queues*, const Cut*, uint32_t cuts, WarpRequest* by_thread): the next region,
// which takes the lanes that are ready at its cut. For 0 the block's function returns. Either every
// lane has returned, or the block is put aside and will be called again, with Position::resumes.
inline constexpr const char* next_region = "lanewise_next_region";

}  // namespace lanewise::cpu::abi
