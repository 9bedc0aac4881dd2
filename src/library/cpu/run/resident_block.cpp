#include "cpu/run/resident_block.h"

#include "cpu/os/x86.h"
#include "support/aligned_bytes.h"

namespace lanewise::cpu {
namespace {

// A few microseconds, which is about what a new block's cold shared memory costs.
constexpr int patient_polls = 64;
// A loop that may wait is more often just long, so its block gets a long turn.
constexpr int yields_per_turn = 256;

[[gnu::tls_model("initial-exec")]] thread_local ResidentBlock* running_block = nullptr;
// A block comes back by itself after each turn.
const std::atomic<bool> never_cancelled = false;

}  // namespace

ResidentBlock::ResidentBlock(const CpuCode& code, const LaunchConfig& config,
                             const std::byte* arguments, std::byte* scratch, Workspace& workspace)
    : entry_(code.entry),
      arguments_(arguments),
      scratch_(scratch),
      workspace_(workspace),
      is_cooperative_(config.cooperative) {
  if (code.info.engine != Engine::fibers) return;
  fibers_ = std::make_unique<FiberBlock>(entry_, arguments, scratch, to_index(config.block),
                                         never_cancelled, workspace);
}

std::size_t ResidentBlock::scratch_stride(const CpuCode& code, const LaunchConfig& config) {
  constexpr std::size_t page_bytes = 4096;
  return align_up(code.scratch_bytes + config.shared_bytes, page_bytes);
}

void ResidentBlock::begin(const abi::Position& position) {
  state = BlockState::runnable;
  position_ = position;
  is_started_ = false;
  if (fibers_) fibers_->begin(position);
}

void ResidentBlock::proceed(bool is_patient) {
  const std::unique_ptr<ResidentBlock, void (*)(ResidentBlock*)> while_running(
      running_block = this, [](ResidentBlock*) { running_block = nullptr; });
  idle_yields_left_ = is_patient ? patient_polls : 1;
  yields_left_ = yields_per_turn;
  if (fibers_) {
    do state = fibers_->proceed();
    while (state == BlockState::runnable && --idle_yields_left_ > 0);
  } else if (std::exchange(is_started_, true)) {
    workspace_.resume(stack_);
  } else {
    workspace_.start(
        [](void* block) {
          auto& self = *static_cast<ResidentBlock*>(block);
          self.entry_(self.arguments_, self.scratch_, &self.position_, 1);
          self.state = BlockState::finished;
        },
        this);
  }
}

void ResidentBlock::suspend(BlockState reason) {
  state = reason;
  workspace_.wait(stack_);
}

int is_cooperative() { return running_block && running_block->is_cooperative_; }

void wait_for_grid() {
  ResidentBlock& block = *running_block;
  if (block.fibers_) return block.fibers_->wait_for_grid();
  block.suspend(BlockState::at_grid_barrier);
}

void yield_to_other_blocks(std::uint32_t is_idle) {
  if (is_idle) relax();
  ResidentBlock* block = running_block;
  if (block && --(is_idle ? block->idle_yields_left_ : block->yields_left_) == 0) {
    block->suspend(BlockState::runnable);
  }
}

}  // namespace lanewise::cpu
