#pragma once

#include <array>
#include <unordered_map>
#include <vector>

#include "cpu/check/releases.h"
#include "protocol/checks.h"

namespace lanewise::cpu::check {

// Says which earlier accesses a thread comes after.
//
// As kernels expect of real GPUs, this orders more than PTX's memory model promises: an atomic read
// needs no fence after it, and a fence before a barrier serves all the threads that meet there.
class Ordering {
 public:
  using Knowledge = Releases::Knowledge;
  using Scope = protocol::CheckSite::Scope;

  // An asynchronous one.
  struct Copy {
    std::uintptr_t address;
    std::size_t bytes;
    std::uint64_t group;
  };

  struct Thread {
    Tick block_fence = 0;  // or a wider one
    Tick device_fence = 0;
    Knowledge known = 0;
    // Kept apart, since a thread that polls learns a newer version of the same each time.
    std::uintptr_t polled_address = 0;
    Knowledge polled = 0;
    Knowledge offer = 0;  // what it releases, as of `offered_at`
    Tick offered_at = 0;
    std::vector<Copy> copies;  // that it has not waited for
    std::uint64_t copy_groups = 0;
  };
  struct Warp {
    Tick synced = 0;
    // When each lane last heard of each other, once only some of them have met.
    std::vector<std::array<Tick, warp_size>> lanes;
  };
  // The part of the state that lasts as long as a block.
  struct Block {
    explicit Block(unsigned size) : threads(size), warps((size + warp_size - 1) / warp_size) {}

    std::vector<Thread> threads;
    std::vector<Warp> warps;
    Tick synced = 0;
    Knowledge known = 0;
    std::unordered_map<std::uintptr_t, Knowledge> released;  // by shared address
  };

  Tick now() const { return now_; }

  // By barriers and warp operations alone, which is quick to tell.
  bool plainly_follows(const Block& block, ThreadId thread, const Access& access) const {
    const ThreadId other = access.actor.thread;
    if (other == thread || access.tick < grid_synced_) return true;
    if (block_of(other) != block_of(thread)) return false;
    if (access.tick < block.synced) return true;
    if (warp_of(other) != warp_of(thread)) return false;
    const Warp& warp = block.warps[rank_of(thread) / warp_size];
    return access.tick < warp.synced ||
           (!warp.lanes.empty() && access.tick < warp.lanes[lane_of(thread)][lane_of(other)]);
  }
  bool follows(const Block& block, ThreadId thread, const Access& access);

  void sync_grid() { grid_synced_ = ++now_; }
  void sync_block(Block& block);
  void sync_warp(Block& block, unsigned warp, std::uint32_t members);
  void fence(Block& block, ThreadId thread, Scope scope);
  // These two are for an atomic or volatile access.
  void acquire(Block& block, ThreadId thread, std::uintptr_t address, bool is_shared);
  void release(Block& block, ThreadId thread, std::uintptr_t address, bool is_shared);

 private:
  Knowledge take_knowledge(Thread& thread);
  Knowledge offer(const Block& block, ThreadId id, Thread& thread);
  Knowledge meet(auto for_each_thread, Tick last_meeting);

  Tick now_ = 1;
  Tick grid_synced_ = 0;
  Releases releases_;
  std::unordered_map<std::uintptr_t, Knowledge> released_;  // by global address
};

}  // namespace lanewise::cpu::check
