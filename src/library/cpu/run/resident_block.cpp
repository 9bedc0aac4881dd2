#include "cpu/run/resident_block.h"

#include "cpu/os/x86.h"

namespace lanewise::cpu {
namespace {

// A few microseconds, which is about what a new block's cold shared memory costs.
constexpr int patient_polls = 128;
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

void ResidentBlock::begin(const abi::Position& position) {
  state = BlockState::runnable;
  position_ = position;
  if (fibers_) fibers_->begin(position);
}

void ResidentBlock::proceed(Patience patience) {
  running_block = this;
  idle_yields_left_ = patience == Patience::lasting ? patient_polls : 1;
  yields_left_ = patience == Patience::none ? 1 : yields_per_turn;
  if (fibers_) {
    do state = fibers_->proceed();
    while (state == BlockState::runnable && --idle_yields_left_ > 0);
  } else if (std::exchange(is_suspended_, false)) {
    workspace_.resume(stack_);
  } else if (Workspace::running()) {
    call_entry(this);
  } else {
    workspace_.start(call_entry, this);
  }
}

void ResidentBlock::call_entry(void* block) {
  auto& self = *static_cast<ResidentBlock*>(block);
  self.state = BlockState::finished;
  self.entry_(self.arguments_, self.scratch_, &self.position_, 1);
}

bool ResidentBlock::is_turn_over(bool is_idle) {
  return --(is_idle ? idle_yields_left_ : yields_left_) == 0;
}

void ResidentBlock::suspend(BlockState reason) {
  state = reason;
  is_suspended_ = true;
  workspace_.wait(stack_);
  state = BlockState::finished;
}

ResidentBlock::Scope::~Scope() { running_block = nullptr; }

int is_cooperative() { return running_block && running_block->is_cooperative_; }

void wait_for_grid() {
  ResidentBlock& block = *running_block;
  if (block.fibers_) return block.fibers_->wait_for_grid();
  block.suspend(BlockState::at_grid_barrier);
}

void yield_to_other_blocks(std::uint32_t is_idle) {
  if (running_block && running_block->is_turn_over(is_idle))
    running_block->suspend(BlockState::runnable);
}

bool should_step_aside(bool is_idle) {
  if (!running_block || !running_block->is_turn_over(is_idle)) {
    if (is_idle) relax();
    return false;
  }
  running_block->state = BlockState::runnable;
  running_block->position_.resumes = 1;
  return true;
}

}  // namespace lanewise::cpu
