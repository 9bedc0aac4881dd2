#pragma once

// What the host gives a kernel that launches kernels, and the resident grid that runs its children.

#include "abi/nested/records.h"

namespace lanewise::cuda::abi {

// The grids of one depth. Times are the GPU's, in nanoseconds.
struct Level {
  uint64_t children;
  uint64_t inverted_start;  // so that zero is no time, and the greatest is the earliest
  uint64_t end;
};

enum Activity { launching, running, retiring, activities };

struct Counts {
  static constexpr uint32_t timed_levels = 16;

  uint64_t children;
  uint64_t depth_sum;
  uint64_t max_depth;
  uint64_t other_calls;
  uint64_t cycles[activities];  // summed over teams
  Level levels[timed_levels];
};

// The host clears it to start counting.
struct Tally {
  Counts counts;
  uint64_t start;
  uint64_t resident_start;  // of the last resident grid
  uint64_t resident_nanoseconds;
  uint64_t refused_launches;
  uint32_t resident_grids;
  uint32_t has_failed;
};

// The GPU's own part of a queue.
struct Board {
  // Of the children of the host's grid.
  alignas(128) uint32_t most_threads;
  uint32_t most_shared_bytes;
  alignas(128) uint32_t invitations;  // in the ring
  alignas(128) uint32_t blocks_done;
  alignas(128) Tally tally;
  uint32_t is_tallied;  // cleared with it
};

// In the host's memory. It keeps the first failure until the host reports it.
struct Mailbox {
  uint32_t is_full;
  uint32_t root_kernel;
  uint32_t capacity;
  uint32_t max_depth;
  nested::Failure failure;
};

// The last parameter of the host's kernel, and the first of the resident one.
struct Setup {
  nested::Storage storage;
  Board* board;
  Mailbox* mailbox;
  uint32_t root_kernel;
  // Bounds on the blocks that children launch in turn.
  uint32_t later_threads;
  uint32_t later_shared_bytes;
  uint32_t static_shared_bytes;    // of any child
  uint32_t resident_shared_bytes;  // that a resident block has for its teams
};

constexpr uint32_t team_shared_alignment = 128;

}  // namespace lanewise::cuda::abi
