#include "cpu/fibers/fiber_block.h"

#include <fmt/format.h>

#include <algorithm>

#include "cpu/fibers/deadlock.h"
#include "lanewise/error.h"

namespace lanewise::cpu {
namespace {

// A warp's turn ends after this many pauses, in case it is waiting for another.
constexpr int pauses_per_turn = 1024;
// The same for a block that may be waiting for another.
constexpr int barriers_per_turn = 256;

thread_local FiberBlock* running_block = nullptr;

std::string to_string(const abi::Index& index) {
  return fmt::format("({}, {}, {})", index[0], index[1], index[2]);
}

}  // namespace

FiberBlock::FiberBlock(abi::Entry entry, const std::byte* arguments, std::byte* scratch,
                       abi::Index shape, const std::atomic<bool>& cancelled, Workspace& workspace)
    : entry_(entry),
      arguments_(arguments),
      scratch_(scratch),
      shape_(shape),
      thread_count_(shape[0] * shape[1] * shape[2]),
      cancelled_(cancelled),
      workspace_(workspace),
      warps_((thread_count_ + warp_size - 1) / warp_size) {}

void FiberBlock::run(const abi::Position& position) {
  begin(position);
  while (proceed() != BlockState::finished) {
  }
}

void FiberBlock::begin(const abi::Position& position) {
  next_thread_ = position;
  unsigned unassigned = thread_count_;
  for (Warp& warp : warps_) {
    const unsigned lanes = std::min(unassigned, warp_size);
    warp.live = warp.unstarted = ~0U >> (warp_size - lanes);
    warp.ignores_site_order = false;
    unassigned -= lanes;
  }
}

BlockState FiberBlock::proceed() {
  running_block = this;
  try {
    return run_warps();
  } catch (const DeviceError& error) {
    throw DeviceError(fmt::format("{} (block {}, thread {})", error.what(),
                                  to_string(next_thread_.block),
                                  to_string(index_at(running_rank(), shape_))));
  }
}

BlockState FiberBlock::run_warps() {
  for (int barriers = 0; !cancelled_.load(std::memory_order_relaxed); ++barriers) {
    if (barriers == barriers_per_turn) return BlockState::runnable;
    std::uint32_t live = 0;
    std::uint32_t can_run = 0;
    for (Warp& warp : warps_) {
      take_turn(warp);
      live |= warp.live;
      can_run |= warp.ready | warp.paused;
    }
    if (live == 0) break;
    if (can_run != 0) {
      if (++idle_rounds_ > idle_rounds_of_deadlock)
        throw DeviceError(describe_deadlock(polled_line_));
      return BlockState::runnable;
    }
    if (Warp& first = warps_.front(); first.at_grid_barrier != 0) {
      first.ready = std::exchange(first.at_grid_barrier, 0);
      return BlockState::at_grid_barrier;
    }
    release_barrier();
  }
  return BlockState::finished;
}

void FiberBlock::take_turn(Warp& warp) {
  std::uint32_t passed_over = ~0U;
  for (int pauses = 0; pauses < pauses_per_turn;) {
    run_ready_lanes(warp);
    warp.ready = complete_warp_operations(warp.requests, warp.in_warp_operation, warp.live);
    warp.in_warp_operation &= ~warp.ready;
    if (warp.ready != 0) continue;
    if (warp.paused == 0 || release_paused_lanes(warp) == abi::polling_site) return;
    passed_over &= warp.paused;
    ++pauses;
  }
  idle_rounds_ = 0;
  if (passed_over != 0) warp.ignores_site_order = true;
}

void FiberBlock::run_ready_lanes(Warp& warp) {
  warp_ = &warp;
  while (warp.unstarted != 0) workspace_.start(run_unstarted_lanes, this);
  for_each_lane(std::exchange(warp.ready, 0), [&](unsigned lane) {
    lane_ = lane;
    workspace_.resume(warp.stacks[lane]);
  });
}

void FiberBlock::run_unstarted_lanes(void* block) {
  auto& self = *static_cast<FiberBlock*>(block);
  Warp& warp = *self.warp_;
  while (warp.unstarted != 0) {
    const unsigned lane = std::countr_zero(warp.unstarted);
    warp.unstarted &= ~(1U << lane);
    self.lane_ = lane;
    const abi::Position position = self.next_thread_;
    advance(self.next_thread_.thread, self.shape_);
    self.entry_(self.arguments_, self.scratch_, &position, 1);
    warp.live &= ~(1U << lane);
    self.idle_rounds_ = 0;
  }
}

// Returns the last site whose lanes it released.
std::uint32_t FiberBlock::release_paused_lanes(Warp& warp) {
  std::uint32_t earliest = 0;
  do {
    earliest = abi::polling_site;
    for_each_lane(warp.paused,
                  [&](unsigned lane) { earliest = std::min(earliest, warp.sites[lane]); });
    const std::uint32_t lanes =
        lanes_where(warp.paused, [&](unsigned lane) { return warp.sites[lane] == earliest; });
    for_each_lane(lanes, [&](unsigned lane) { warp.requests[lane].result = lanes; });
    warp.paused &= ~lanes;
    warp.ready |= lanes;
  } while (warp.ignores_site_order && warp.paused != 0);
  return earliest;
}

// No lane can run, so each live one is at the barrier or will wait for ever.
void FiberBlock::release_barrier() {
  for (Warp& warp : warps_) {
    if (warp.in_warp_operation != 0) {
      warp_ = &warp;
      lane_ = std::countr_zero(warp.in_warp_operation);
      throw DeviceError(fmt::format(
          "deadlock: a warp operation with mask {:#010x} waits for lanes that are at a barrier or "
          "in another warp operation",
          warp.requests[lane_].mask));
    }
    warp.ready = std::exchange(warp.at_barrier, 0);
    warp.ignores_site_order = false;
  }
  released_ = std::exchange(gathering_, {});
}

void FiberBlock::wait_in(std::uint32_t& state) {
  if (&state != &warp_->paused) idle_rounds_ = 0;
  state |= 1U << lane_;
  workspace_.wait(warp_->stacks[lane_]);
}

std::uint32_t FiberBlock::barrier(abi::Op operation, std::uint32_t predicate) {
  FiberBlock& self = *running_block;
  ++self.gathering_.arrived;
  self.gathering_.true_predicates += predicate;
  self.wait_in(self.warp_->at_barrier);
  const auto [arrived, count] = self.released_;
  if (operation == abi::Op::syncthreads_and) return count == arrived;
  return operation == abi::Op::syncthreads_or ? count != 0 : count;
}

std::uint64_t FiberBlock::warp_operation(abi::Op operation, std::uint32_t mask, std::uint64_t value,
                                         std::uint32_t lane, std::uint32_t clamp) {
  FiberBlock& self = *running_block;
  WarpRequest& request = self.warp_->requests[self.lane_];
  request = {operation, mask | 1U << self.lane_, value, lane, clamp};
  self.wait_in(self.warp_->in_warp_operation);
  return request.result;
}

std::uint32_t FiberBlock::pause(std::uint32_t site) {
  FiberBlock& self = *running_block;
  self.warp_->sites[self.lane_] = site;
  if (site == abi::polling_site) self.idle_rounds_ = 0;
  self.wait_in(self.warp_->paused);
  return self.warp_->requests[self.lane_].result;
}

void FiberBlock::poll(const char* line) {
  FiberBlock& self = *running_block;
  self.polled_line_ = line;
  if (!line) self.idle_rounds_ = 0;
  self.warp_->sites[self.lane_] = abi::polling_site;
  self.wait_in(self.warp_->paused);
}

}  // namespace lanewise::cpu
