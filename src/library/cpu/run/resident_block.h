#pragma once

#include <memory>

#include "cpu/code/cpu_code.h"
#include "cpu/fibers/fiber_block.h"

namespace lanewise::cpu {

// A block that can be put aside while it waits for others. It has shared memory of its own, and
// keeps a copy of its stack. The same object may run one block after another.
class ResidentBlock {
 public:
  ResidentBlock(const CpuCode& code, const LaunchConfig& config, const std::byte* arguments,
                std::byte* scratch, Workspace& workspace);

  // How far apart the shared memories of such blocks lie.
  static std::size_t scratch_stride(const CpuCode& code, const LaunchConfig& config);

  void begin(const abi::Position& position);
  // Runs it until it ends or waits. One that is `patient` first polls for a moment, in case it
  // waits for a block that another core is running. Throws a DeviceError if it faults.
  void proceed(bool is_patient);

  BlockState state = BlockState::finished;

 private:
  friend int is_cooperative();
  friend void wait_for_grid();
  friend void yield_to_other_blocks(std::uint32_t is_idle);

  void suspend(BlockState reason);

  abi::Entry entry_;
  const std::byte* arguments_;
  std::byte* scratch_;
  Workspace& workspace_;
  bool is_cooperative_;
  bool is_started_ = false;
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

}  // namespace lanewise::cpu
