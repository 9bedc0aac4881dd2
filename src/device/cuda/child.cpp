// What stands in for a child's built-in variables, barriers and warp masks.
//
// The hardware stops waiting for a thread that has exited, but a resident thread never exits. So
// one that has left its block goes on arriving at barriers, and takes itself out of warp masks.

#include "thread.h"

namespace lanewise::cuda {
namespace {

// For every loop in which lanes wait for others of their warp. Only a volatile load has the
// assembler make such a loop yield to them; without that the warp can hang.
uint32_t watch(const volatile uint32_t& word) { return word; }

// Returns whether any thread of the team is still in the block. Those that are say so with the
// barrier's number, in one of two places by turns: a slow thread may still be reading the other.
// A barrier that reduces would not do, as lanes that meet from two places share one's instruction,
// and the assembler drops an unused result from it.
bool arrive(Thread& thread, bool is_in_block) {
  const uint32_t number = ++thread.barriers_passed;
  uint32_t& last_attended = thread.team->last_attended[number % 2];
  if (is_in_block) last_attended = number;
  meet(thread);
  return is_in_block || watch(last_attended) == number;
}

// Lanes that come apart wait until each of the others has either come or left. None can leave
// before all have seen that.
uint32_t gather(uint32_t mask, uint32_t& exited, uint32_t& arrived) {
  const uint32_t here = __nvvm_activemask() & mask;
  if (here == mask || __nvvm_vote_all_sync(here, ((here | peek(exited)) & mask) == mask)) {
    return here;
  }
  const uint32_t self = 1U << lane();
  __atomic_fetch_or(&arrived, self, __ATOMIC_RELAXED);
  while (((watch(arrived) | watch(exited)) & mask) != mask) {
  }
  const uint32_t present = mask & ~peek(exited);
  __nvvm_bar_warp_sync(present);
  __atomic_fetch_and(&arrived, ~self, __ATOMIC_RELAXED);
  __nvvm_bar_warp_sync(present);
  return present;
}

}  // namespace

void leave_block(Thread& thread, bool uses_warp_masks) {
  if (uses_warp_masks) {
    const uint32_t leaving = __nvvm_activemask();
    if (lane() == static_cast<uint32_t>(__builtin_ctz(leaving))) {
      __atomic_fetch_or(thread.exited, leaving, __ATOMIC_RELAXED);
    }
  }
  while (arrive(thread, false)) {
  }
  if (uses_warp_masks && lane() == 0) poke(*thread.exited, 0U);
  __nvvm_bar_warp_sync(all_lanes);
}

extern "C" {

uint32_t lanewise_tid_x(const Thread& thread) { return thread.index[0]; }
uint32_t lanewise_tid_y(const Thread& thread) { return thread.index[1]; }
uint32_t lanewise_tid_z(const Thread& thread) { return thread.index[2]; }
uint32_t lanewise_ctaid_x(const Thread& thread) { return thread.block[0]; }
uint32_t lanewise_ctaid_y(const Thread& thread) { return thread.block[1]; }
uint32_t lanewise_ctaid_z(const Thread& thread) { return thread.block[2]; }
uint32_t lanewise_ntid_x(const Thread& thread) { return thread.team->shape.block_x; }
uint32_t lanewise_ntid_y(const Thread& thread) { return thread.team->shape.block_y; }
uint32_t lanewise_ntid_z(const Thread& thread) { return thread.team->shape.block_z; }
uint32_t lanewise_nctaid_x(const Thread& thread) { return thread.team->shape.grid_x; }
uint32_t lanewise_nctaid_y(const Thread& thread) { return thread.team->shape.grid_y; }
uint32_t lanewise_nctaid_z(const Thread& thread) { return thread.team->shape.grid_z; }
uint32_t lanewise_shared_offset(const Thread& thread) { return thread.team->shared_offset; }

uint32_t lanewise_present_lanes(uint32_t mask, const Thread& thread) {
  return gather(mask, thread.exited[0], thread.exited[1]);
}

void lanewise_barrier(Thread& thread) { arrive(thread, true); }

// Nobody adds to the votes again before everyone has read them and reached the next barrier.
uint32_t lanewise_barrier_popc(bool predicate, Thread& thread) {
  const uint32_t before = peek(thread.team->votes);
  lanewise_barrier(thread);
  if (predicate) fetch_add(thread.team->votes, 1);
  lanewise_barrier(thread);
  return peek(thread.team->votes) - before;
}

bool lanewise_barrier_and(bool predicate, Thread& thread) {
  return lanewise_barrier_popc(!predicate, thread) == 0;
}

bool lanewise_barrier_or(bool predicate, Thread& thread) {
  return lanewise_barrier_popc(predicate, thread) != 0;
}

}  // extern "C"
}  // namespace lanewise::cuda
