#pragma once

#include <array>
#include <atomic>
#include <vector>

#include "abi/cpu.h"
#include "cpu/fibers/warp_operations.h"
#include "cpu/fibers/workspace.h"
#include "lanewise/dim3.h"

namespace lanewise::cpu {

enum class BlockState { runnable, at_grid_barrier, finished };

// The fiber engine: runs blocks one at a time on the calling thread.
//
// A fiber runs a warp's threads one after another until one of them must wait; only then does the
// next get a fiber of its own. Warps take turns, and within a warp lanes always run in rising
// order.
class FiberBlock {
 public:
  FiberBlock(abi::Entry entry, const std::byte* arguments, std::byte* scratch, abi::Index shape,
             const std::atomic<bool>& cancelled,
             Workspace& workspace = Workspace::of_this_thread());

  // Runs the block at `position`. Throws a DeviceError if a thread faults or none can go on.
  void run(const abi::Position& position);
  // The same in parts: `proceed` returns whenever the block may be waiting for another.
  void begin(const abi::Position& position);
  BlockState proceed();
  void wait_for_grid() { wait_in(warp_->at_grid_barrier); }
  // The linear index of the thread that is running, or last ran.
  unsigned running_rank() const { return (warp_ - warps_.data()) * warp_size + lane_; }
  // After an error: whether it was that of a warp operation which can never complete.
  bool is_deadlocked() const { return warp_->in_warp_operation >> lane_ & 1; }

  // What kernels call; see abi/cpu.h.
  static std::uint32_t barrier(abi::Op operation, std::uint32_t predicate);
  static std::uint64_t warp_operation(abi::Op operation, std::uint32_t mask, std::uint64_t value,
                                      std::uint32_t lane, std::uint32_t clamp);
  static std::uint32_t pause(std::uint32_t site);
  static void poll(const char* line);

 private:
  // The masks hold a bit for each lane. A live lane that is not running is in one of the others.
  struct Warp {
    std::uint32_t live = 0;
    std::uint32_t unstarted = 0;
    std::uint32_t ready = 0;
    std::uint32_t paused = 0;
    std::uint32_t in_warp_operation = 0;
    std::uint32_t at_barrier = 0;
    std::uint32_t at_grid_barrier = 0;
    bool ignores_site_order = false;  // because keeping it has starved a lane
    std::array<std::uint32_t, warp_size> sites{};
    std::array<WarpRequest, warp_size> requests{};
    std::array<SavedStack, warp_size> stacks;
  };

  struct BarrierCount {
    std::uint32_t arrived = 0;
    std::uint32_t true_predicates = 0;
  };

  static void run_unstarted_lanes(void* block);
  void wait_in(std::uint32_t& state);

  BlockState run_warps();
  void take_turn(Warp& warp);
  void run_ready_lanes(Warp& warp);
  static std::uint32_t release_paused_lanes(Warp& warp);
  void release_barrier();

  abi::Entry entry_;
  const std::byte* arguments_;
  std::byte* scratch_;
  abi::Index shape_;
  unsigned thread_count_;
  const std::atomic<bool>& cancelled_;
  Workspace& workspace_;

  std::vector<Warp> warps_;
  abi::Position next_thread_;
  Warp* warp_ = nullptr;  // with `lane_`, the thread that is running
  unsigned lane_ = 0;
  unsigned idle_rounds_ = 0;  // in which lanes only repeated polls of the block's own memory
  const char* polled_line_ = nullptr;
  BarrierCount gathering_;
  BarrierCount released_;
};

inline abi::Index to_index(const Dim3& extent) {
  return {static_cast<std::uint32_t>(extent.x), static_cast<std::uint32_t>(extent.y),
          static_cast<std::uint32_t>(extent.z)};
}

// Steps to the next index in a grid or a block, x first.
inline void advance(abi::Index& index, const abi::Index& extent) {
  for (std::size_t i = 0; i < index.size() && ++index[i] == extent[i]; ++i) index[i] = 0;
}

// The index that is `linear` steps from the first.
inline abi::Index index_at(std::uint64_t linear, const abi::Index& extent) {
  if (linear < extent[0]) return {static_cast<std::uint32_t>(linear), 0, 0};
  const std::uint64_t row = linear / extent[0];
  return {static_cast<std::uint32_t>(linear % extent[0]),
          static_cast<std::uint32_t>(row % extent[1]), static_cast<std::uint32_t>(row / extent[1])};
}

}  // namespace lanewise::cpu
