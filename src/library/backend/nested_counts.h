#pragma once

// What a device counts and times of the grids that kernels launch. docs/reference/metrics.md
// defines each.

#include <cstdint>
#include <vector>

namespace lanewise::backend {

// Child grids that the device ran together.
struct NestedRound {
  int depth = 0;  // the greatest among them
  std::uint64_t children = 0;
  double start_ms = 0;  // from the start of the work that was tallied
  double milliseconds = 0;
};

struct NestedCounts {
  std::uint64_t child_launches = 0;  // that ran
  std::uint64_t refused_launches = 0;
  std::uint64_t grids_launched = 0;  // after aggregation
  std::uint64_t runtime_calls = 0;
  std::uint64_t depth_sum = 0;  // over the children; those of the host's grid have depth 1
  int max_depth = 0;
  std::uint64_t launch_bytes = 0;
  double launch_ms = 0;             // spent turning records into grids
  double synchronization_ms = 0;    // spent finding what may run next, and waiting for it
  bool has_failed = false;          // a limit was passed, or a child was invalid
  std::vector<NestedRound> rounds;  // for traces; a device may keep only the first of many
};

// The counts of some work in a queue. It may be destroyed before that work has finished.
class NestedTally {
 public:
  virtual ~NestedTally() = default;

  // Called once, after a later marker of the queue is reached. Never throws.
  virtual NestedCounts read() = 0;
};

}  // namespace lanewise::backend
