#pragma once

#include <optional>

#include "backend/nested_counts.h"
#include "backend/nested_limits.h"
#include "cpu/check/launch_memory.h"
#include "cpu/code/cpu_code.h"
#include "cpu/threads/thread_pool.h"

namespace lanewise::cpu {

// What a queue has counted since `start`.
struct Counting {
  backend::NestedCounts counts;
  std::optional<Clock::time_point> start;
};

// The memory for the nested launches of one queue, which is mapped on first use.
class NestedQueue {
 public:
  // Runs a kernel that has `children`, and then all that it launches, in rounds. Throws a
  // DeviceError if one faults or is refused. `counting` may be null, and `checked` is unless the
  // kernel is checked.
  void run(const CpuCode& code, const LaunchConfig& config, const std::byte* arguments,
           ThreadPool& pool, Wakeup& waiters, Counting* counting, check::LaunchMemory* checked);

 private:
  void reserve(const CpuCode& code);

  Mapping memory_;
  std::optional<nested::Layout> layout_;
};

}  // namespace lanewise::cpu
