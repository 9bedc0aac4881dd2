#pragma once

#include <memory>

#include "cpu/code/cpu_code.h"
#include "cpu/fibers/fiber_block.h"

namespace lanewise::cpu {

// A block that can be put aside while it waits for others. It has shared memory of its own, and
// if need be a copy of its stack. The same object may run one block after another.
class ResidentBlock {
 public:
  ResidentBlock(const CpuCode& code, const LaunchConfig& config, const std::byte* arguments,
                std::byte* scratch, Workspace& workspace);

  // A thread holds one while it runs such blocks, so that its later kernels are not taken for them.
  struct Scope {
    ~Scope();
  };

  void begin(const abi::Position& position);
  // How long it goes on once it waits.
  enum class Patience {
    none,     // it stops before its first attempt, if it can
    brief,    // until an attempt fails
    lasting,  // for a few microseconds, in case it waits for a block that another core is running
  };
  // Runs it until it ends or waits. Throws a DeviceError if it faults. Code that never needs its
  // stack put aside may be run from within the workspace's fiber, which saves two switches.
  void proceed(Patience patience);

  BlockState state = BlockState::finished;

 private:
  friend int is_cooperative();
  friend void wait_for_grid();
  friend void yield_to_other_blocks(std::uint32_t is_idle);
  friend bool should_step_aside(bool is_idle);

  static void call_entry(void* block);
  bool is_turn_over(bool is_idle);
  void suspend(BlockState reason);

  abi::Entry entry_;
  const std::byte* arguments_;
  std::byte* scratch_;
  Workspace& workspace_;
  bool is_cooperative_;
  bool is_suspended_ = false;
  int idle_yields_left_ = 0;
  int yields_left_ = 0;
  abi::Position position_;
  SavedStack stack_;                    // on the vector engine
  std::unique_ptr<FiberBlock> fibers_;  // on the other
};

// What kernels call; see abi/grid_sync.h and abi/cpu.h.
int is_cooperative();
void wait_for_grid();
void yield_to_other_blocks(std::uint32_t is_idle);

// For the warp level, whose state is all in the block's memory. If this returns true, the block's
// function must return, and is called again later.
bool should_step_aside(bool is_idle);

}  // namespace lanewise::cpu
