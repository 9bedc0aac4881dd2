#include "cpu/check/checked_grid.h"

#include <fmt/format.h>

#include <cstdio>
#include <cstring>

#include "cpu/audit/errors.h"
#include "lanewise/error.h"
#include "support/aligned_bytes.h"

namespace lanewise::cpu::check {

CheckedGrid::Block::Block(CheckedGrid& grid, std::uint64_t index, std::byte* scratch)
    : index(index),
      scratch(scratch),
      fibers(grid.code_.entry, grid.arguments_, scratch, to_index(grid.config_.block),
             grid.never_cancelled_, grid.workspace_),
      ordering(grid.config_.block.volume()),
      meetings(grid.config_.block.volume(), grid.ordering_, ordering, grid.findings_) {
  const abi::Index extent = to_index(grid.config_.grid);
  fibers.begin({.dynamic_shared_bytes = static_cast<std::uint32_t>(grid.config_.shared_bytes),
                .block = index_at(index, extent),
                .grid = extent});
}

CheckedGrid::CheckedGrid(const CpuCode& code, const LaunchConfig& config,
                         const std::byte* arguments, LaunchMemory& memory)
    : code_(code),
      config_(config),
      arguments_(arguments),
      memory_(memory),
      findings_(code.checks->tables, config),
      bounds_(code, config, arguments, memory, workspace_, findings_),
      shortcuts_(code.checks->tables.sites.size()) {}

void CheckedGrid::run() {
  running_grid = this;
  const std::uint64_t count = config_.grid.volume();
  const std::uint64_t together = config_.cooperative ? count : 1;
  std::string failure;
  try {
    for (std::uint64_t first = 0; first < count; first += together) run_together(first, together);
  } catch (const Stop&) {
    memory_.trust_arguments();
  } catch (const DeviceError& error) {
    failure = error.what();
  }
  if (code_.prints) std::fflush(stdout);
  memory_.may_repeat_verdict &= findings_.empty() && !races_.has_excused_writes();
  findings_.report(code_.name, failure, memory_.launched);
  if (failure.empty()) return;
  const std::string text = fmt::format("kernel '{}' failed: {}", code_.name, failure);
  if (audit::is_on())
    audit::note_failure({"fault", text, {{"launched", memory_.launched}}, false, code_.name});
  throw DeviceError(text);
}

bool CheckedGrid::try_blocks(std::uint64_t first, std::uint64_t count,
                             const std::atomic<bool>& has_failed) try {
  running_grid = this;
  for (std::uint64_t i = 0; i < count && findings_.empty() && !has_failed; ++i)
    run_together(first + i, 1);
  memory_.may_repeat_verdict &= !races_.has_excused_writes();
  return findings_.empty();
} catch (const Stop&) {
  return false;
} catch (const DeviceError&) {
  return false;
}

void CheckedGrid::run_together(std::uint64_t first, std::uint64_t count) {
  const std::size_t stride = align_up(code_.scratch_bytes + config_.shared_bytes, 4096);
  std::byte* scratch = workspace_.scratch(stride * count);
  std::memset(scratch, 0, stride * count);  // so that a report does not depend on earlier launches
  blocks_.clear();
  for (std::uint64_t i = 0; i < count; ++i)
    blocks_.emplace_back(*this, first + i, scratch + i * stride);

  const auto find = [&](BlockState state) {
    return std::ranges::find(blocks_, state, &Block::state);
  };
  for (;;) {
    for (Block& block : blocks_) {
      if (block.state == BlockState::runnable) proceed(block);
    }
    if (find(BlockState::runnable) != blocks_.end()) {
      stop_if_stuck();
      continue;
    }
    if (find(BlockState::at_grid_barrier) == blocks_.end()) return;
    if (const auto ended = find(BlockState::finished); ended != blocks_.end()) {
      stop_at_grid_sync(ended->index);
    }
    ordering_.sync_grid();
    for (Block& block : blocks_) block.state = BlockState::runnable;
  }
}

void CheckedGrid::proceed(Block& block) try {
  block_ = &block;
  block.state = block.fibers.proceed();
} catch (const DeviceError&) {
  if (thrown_) std::rethrow_exception(thrown_);
  if (block.fibers.is_deadlocked()) block.meetings.blame_warp_operation();
  throw;
}

void CheckedGrid::stop_if_stuck() {
  const Actor stuck = progress_.find_deadlock();
  if (!stuck) return;
  const std::uint64_t index = block_of(stuck.thread);
  const bool has_later_blocks = std::cmp_less(blocks_.back().index + 1, config_.grid.volume());
  findings_.stop(
      Bug::deadlock, stuck,
      fmt::format(
          "deadlock: a loop waits for a change that no thread will make\n  {} loops at {}{}{}",
          findings_.who(stuck), findings_.line(stuck),
          blocks_[index - blocks_.front().index].meetings.describe_waits(),
          has_later_blocks ? "\n  a block can wait for a later one only in a cooperative launch"
                           : ""));
}

void CheckedGrid::stop_at_grid_sync(std::uint64_t ended_block) {
  findings_.stop(
      Bug::deadlock, at_grid_sync_,
      fmt::format("deadlock in a grid sync\n  {} waits\n  {} has ended without it",
                  findings_.who(at_grid_sync_), findings_.who({thread_id(ended_block, 0)})));
}

}  // namespace lanewise::cpu::check
