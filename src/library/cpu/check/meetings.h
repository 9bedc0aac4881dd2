#pragma once

#include <string>
#include <vector>

#include "cpu/check/findings.h"
#include "cpu/check/ordering.h"

namespace lanewise::cpu::check {

// Checks how the threads of one block meet in barriers and warp operations.
class Meetings {
 public:
  Meetings(unsigned size, Ordering& ordering, Ordering::Block& block, Findings& findings);

  // These two wait, on the thread's fiber. See abi/cpu.h and abi/check.h.
  std::uint32_t barrier(Actor actor, abi::Op operation, std::uint32_t predicate);
  std::uint64_t warp_operation(Actor actor, const WarpRequest& request, std::uint32_t taint);
  std::uint32_t taint_of_result(ThreadId thread) const;
  void check_stored_value(Actor actor, std::uint32_t taint);

  // For a block that cannot go on. If a warp operation is the cause, stops the launch.
  void blame_warp_operation();
  // A line for each place at which threads wait.
  std::string describe_waits() const;

 private:
  struct Warp {
    std::uint32_t waiting = 0;
    // In place of each value: its taint, above a bit that says that the lane took part.
    std::array<WarpRequest, warp_size> requests;
    std::array<std::uint32_t, warp_size> taints;
  };

  void complete(Warp& warp, Actor actor);

  Ordering& ordering_;
  Ordering::Block& block_;
  Findings& findings_;
  std::vector<Warp> warps_;
  std::vector<Actor> waits_;  // by thread
  Actor first_at_barrier_;
  std::uint64_t barriers_passed_ = 0;
};

}  // namespace lanewise::cpu::check
