#pragma once

#include <vector>

#include <map>
#include "abi/nested/queue.h"
#include "cpu/check/launch_memory.h"
#include "cpu/os/stoppable.h"
#include "cpu/run/children.h"
#include "cpu/threads/thread_pool.h"

namespace lanewise::cpu {

// Grids that are ready at the same time. Their blocks are shared out as those of one launch.
class Round {
 public:
  // `config` and `arguments` are those of the host's launch.
  Round(const nested::Queue& queue, const CpuCode& parent, const LaunchConfig& config,
        const std::byte* arguments, check::LaunchMemory* checked)
      : queue_(queue), parent_(parent), config_(config), arguments_(arguments), checked_(checked) {}

  // `child` is null for the host's grid.
  void add(nested::Id grid, const Children::Loaded* child);
  // Leaves the round empty. Returns the number of the device runtime's calls that were not
  // launches. Throws a DeviceError that names the kernel if one faults.
  std::uint64_t run(ThreadPool& pool, Wakeup& waiters);

 private:
  class Blocks;

  struct Grid {
    std::uint64_t end;  // of its items, among the round's
    const Children::Loaded* child;
    nested::Id id;
    bool runs_alone;  // after the rest, and so has no items
  };

  const CpuCode& code_of(const Children::Loaded* child) const {
    return child ? child->code() : parent_;
  }
  LaunchConfig config_of(nested::Id grid) const;

  const nested::Queue& queue_;
  const CpuCode& parent_;
  const LaunchConfig& config_;
  const std::byte* arguments_;
  check::LaunchMemory* checked_;
  std::vector<Grid> grids_;
  std::vector<const CpuCode*> codes_;             // each once
  std::map<const CpuCode*, Stoppable> children_;  // of all rounds so far
  Nanoseconds expected_work_{};
};

}  // namespace lanewise::cpu
