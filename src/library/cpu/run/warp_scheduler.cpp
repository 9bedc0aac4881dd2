#include "cpu/run/warp_scheduler.h"

#include "cpu/fibers/deadlock.h"
#include "cpu/run/resident_block.h"

namespace lanewise::cpu {
namespace {

using abi::CutKind;

void release(abi::Queues& queues) {
  queues.ready.warps = std::exchange(queues.parked.warps, 0);
  for_each_lane(queues.ready.warps, [&](unsigned warp) {
    queues.ready.of_warp[warp] = std::exchange(queues.parked.of_warp[warp], 0);
  });
}

class Scheduler {
 public:
  Scheduler(abi::Warps& warps, abi::Queues* queues, std::span<const abi::Cut> cuts,
            WarpRequest* requests)
      : warps_(warps), cuts_(cuts), queues_(queues), requests_(requests) {}

  std::uint32_t next_region() {
    do {
      while (warps_.next_cut < cuts_.size()) {
        if (queues_[warps_.next_cut++].ready.warps != 0) return warps_.next_cut;
      }
      warps_.next_cut = 0;
    } while (start_round());
    return 0;
  }

 private:
  void for_each_parked(auto visit) {
    for (std::size_t cut = 0; cut < cuts_.size(); ++cut) {
      if (queues_[cut].parked.warps != 0) visit(cuts_[cut], queues_[cut]);
    }
  }

  // Returns whether the block goes on now.
  bool start_round() {
    std::uint32_t in_operations = 0;
    bool is_at_barrier = false;
    bool only_polls = true;
    bool may_wait_for_others = false;
    const abi::Cut* loop = nullptr;
    for_each_parked([&](const abi::Cut& cut, abi::Queues& queues) {
      is_at_barrier |= cut.kind == CutKind::barrier;
      if (cut.kind == CutKind::warp_operation) in_operations |= queues.parked.warps;
      if (cut.kind < CutKind::wait) return;
      release(queues);
      loop = &cut;
      only_polls &= cut.kind != CutKind::wait;
      may_wait_for_others |= cut.kind != CutKind::block_poll;
    });
    const bool has_met =
        in_operations != 0 && complete_operations(in_operations, /*awaits_absent=*/true);
    const bool is_idle = !std::exchange(warps_.has_progressed, 0) && !has_met;
    warps_.idle_rounds = loop && is_idle && !may_wait_for_others ? warps_.idle_rounds + 1 : 0;
    if (warps_.idle_rounds > idle_rounds_of_deadlock) fail(loop->line);
    if (may_wait_for_others && should_step_aside(is_idle && only_polls)) return false;
    if (loop || has_met) return true;
    // Lanes that a mask names are at a barrier, which CUDA leaves undefined. Regions go on too.
    if (in_operations != 0) return complete_operations(in_operations, /*awaits_absent=*/false);
    if (!is_at_barrier) return false;
    for_each_parked([](const abi::Cut&, abi::Queues& at) { release(at); });
    warps_.last_votes = std::exchange(warps_.votes, 0);
    return true;
  }

  bool complete_operations(std::uint32_t warps, bool awaits_absent) {
    bool has_met = false;
    for_each_lane(warps, [&](unsigned warp) {
      const std::uint32_t done = complete_operations_of(warp, awaits_absent);
      has_met |= done != 0;
      for_each_parked([&](const abi::Cut&, abi::Queues& queues) {
        const std::uint32_t lanes = queues.parked.of_warp[warp] & done;
        if (lanes == 0) return;
        queues.ready.of_warp[warp] = lanes;
        queues.ready.warps |= 1U << warp;
        queues.parked.of_warp[warp] ^= lanes;
        if (queues.parked.of_warp[warp] == 0) queues.parked.warps ^= 1U << warp;
      });
    });
    return has_met;
  }

  std::uint32_t complete_operations_of(unsigned warp, bool awaits_absent) {
    std::uint32_t waiting = 0;
    for_each_parked([&](const abi::Cut& cut, const abi::Queues& queues) {
      const std::uint32_t lanes = queues.parked.of_warp[warp];
      if (cut.kind == CutKind::warp_operation && (awaits_absent || waiting == 0)) waiting |= lanes;
    });
    const std::span<WarpRequest, warp_size> own(requests_ + std::size_t{warp} * warp_size,
                                                warp_size);
    for_each_lane(waiting, [&](unsigned lane) { own[lane].mask |= 1U << lane; });
    if (awaits_absent) return complete_warp_operations(own, waiting, warps_.live[warp]);
    perform_warp_operation(own, waiting);
    return waiting;
  }

  [[noreturn]] static void fail(const char* line) {
    Workspace::running()->set_failure(describe_deadlock(line));
    Workspace::running()->fail();
  }

  abi::Warps& warps_;
  std::span<const abi::Cut> cuts_;
  abi::Queues* queues_;
  WarpRequest* requests_;
};

}  // namespace

std::uint32_t next_region(abi::Warps* warps, abi::Queues* queues, const abi::Cut* cuts,
                          std::uint32_t count, abi::WarpRequest* requests) {
  return Scheduler(*warps, queues, {cuts, count}, requests).next_region();
}

}  // namespace lanewise::cpu
