#pragma once

// The GPU's side of nested launches. It is compiled to bitcode, which cuda/lower/nest.cpp links.
//
// Children run in one resident grid. Each of its blocks is divided into teams of whole warps, and a
// team runs one of a child's blocks at a time.

#include "abi/nested/calls.h"
#include "abi/nested/gpu.h"

#define IN_SHARED_MEMORY [[clang::loader_uninitialized]] static __attribute__((address_space(3)))

namespace lanewise::cuda {

using namespace nested;

constexpr uint32_t warp_size = 32;
constexpr uint32_t all_lanes = ~0U;

inline uint32_t lane() { return __nvvm_read_ptx_sreg_laneid(); }
inline uint64_t now() { return __nvvm_read_ptx_sreg_globaltimer(); }

template <class T>
void raise_to(T& word, T value) {
  __atomic_fetch_max(&word, value, __ATOMIC_RELAXED);
}

// The blocks that a team is to run, and what its first thread remembers between such runs.
struct Team {
  Shape shape;
  const void* arguments;
  Id grid;
  uint32_t first_block[3];
  uint32_t blocks;     // 0 to stop
  Id null_streams[2];  // for blocks by turns, so that one can be cleared while the other is in use
  uint32_t votes;
  uint32_t last_attended[2];

  uint32_t shared_offset;
  uint32_t chunk_blocks;
  uint32_t chunks;
  uint32_t invited;
  bool is_helper;
  bool is_tallied;
  uint64_t last_cycle;
};

// What the compiler passes to every function of a kernel. It ends up in registers.
struct Thread {
  Caller caller;
  abi::Board* board;
  // The rest is for children.
  Team* team;
  uint32_t* exited;  // the lanes of its warp that have left the block
  uint32_t index[3];
  uint32_t block[3];
  uint32_t team_threads;
  uint32_t barrier;  // the team's own
  uint32_t barriers_passed;
};

inline void meet(const Thread& thread) {
  __nvvm_barrier_sync_cnt(thread.barrier, thread.team_threads);
}

// Runs one block's thread of a child. The compiler writes these three for each program.
extern "C" void lanewise_run_child(uint32_t kernel, const void* arguments, Thread& thread);
// Whether its threads share memory or a stream, or wait for each other.
extern "C" bool lanewise_cooperates(uint32_t kernel);
extern "C" bool lanewise_uses_warp_masks(uint32_t kernel);

// Waits for the other threads of a block that cooperates.
void leave_block(Thread& thread, bool uses_warp_masks);

}  // namespace lanewise::cuda
