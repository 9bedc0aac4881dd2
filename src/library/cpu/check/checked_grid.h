#pragma once

#include <deque>
#include <exception>

#include "cpu/check/bounds.h"
#include "cpu/check/meetings.h"
#include "cpu/check/progress.h"
#include "cpu/check/races.h"
#include "cpu/fibers/fiber_block.h"

namespace lanewise::cpu::check {

// Runs a grid of a checked kernel on the calling thread, in the same order every time.
class CheckedGrid {
 public:
  CheckedGrid(const CpuCode& code, const LaunchConfig& config, const std::byte* arguments,
              LaunchMemory& memory);

  // Reports what it finds, and throws a DeviceError if the kernel faults.
  void run();
  // Reports nothing, and says whether there is nothing to. It gives up once `has_failed` is set.
  bool try_blocks(std::uint64_t first, std::uint64_t count, const std::atomic<bool>& has_failed);

 private:
  friend struct Hooks;

  struct Block {
    Block(CheckedGrid& grid, std::uint64_t index, std::byte* scratch);

    std::uint64_t index;
    std::byte* scratch;
    FiberBlock fibers;
    BlockState state = BlockState::runnable;
    Ordering::Block ordering;
    Meetings meetings;
  };

  // What a site last read, if reads of that need only be in bounds and be noted.
  struct Shortcut {
    Region region{.begin = 1};
    std::uint32_t object = 0;
    std::uintptr_t misalignment = 0;
    audit::ByteMap* reads = nullptr;
    audit::ByteMap* steering = nullptr;
  };

  void run_together(std::uint64_t first, std::uint64_t count);
  void proceed(Block& block);
  void stop_if_stuck();
  [[noreturn]] void stop_at_grid_sync(std::uint64_t ended_block);

  const CpuCode& code_;
  const LaunchConfig& config_;
  const std::byte* arguments_;
  LaunchMemory& memory_;
  Workspace& workspace_ = Workspace::of_this_thread();
  std::atomic<bool> never_cancelled_ = false;
  Findings findings_;
  Bounds bounds_;
  Ordering ordering_;
  Races races_{ordering_, findings_};
  Progress progress_;
  std::vector<Shortcut> shortcuts_;  // by site

  std::deque<Block> blocks_;
  Block* block_ = nullptr;  // the one that is running
  Actor arrival_;
  std::uint32_t arrival_taint_ = 0;
  Actor at_grid_sync_;
  std::exception_ptr thrown_;  // by a hook, which cannot unwind the kernel's frames
};

// The grid that this thread is running.
[[gnu::tls_model("initial-exec")]] inline thread_local CheckedGrid* running_grid = nullptr;

}  // namespace lanewise::cpu::check
