#pragma once

#include "cpu/threads/split.h"
#include "lanewise/kernel.h"
#include "lanewise/properties.h"
#include "protocol/cpu.h"

namespace lanewise::cpu {

// How one launch's blocks reach the threads.
struct Dispatch {
  Sharing sharing;
  BlockOrder order = BlockOrder::row_major;
  bool streams = false;  // outputs go past the caches
};

// Chooses the dispatch of one binary's launches. It works out its thresholds beforehand, so that a
// launch costs only a few comparisons.
class DispatchPlanner {
 public:
  DispatchPlanner(protocol::DispatchFacts facts, Engine engine, const DeviceProperties& machine);

  // Takes the choices that are set, as far as they are safe.
  void follow(const PlanChoices& choices);

  Dispatch plan(const LaunchConfig& config) const {
    const bool streams = config.grid.volume() >= least_streaming_blocks_;
    if (config.cooperative) return {{.threads = sharing_.threads}, BlockOrder::row_major, streams};
    return {has_fixed_chunks_ ? in_fixed_chunks(config) : sharing_,
            config.grid.y > 1 ? order_ : BlockOrder::row_major, streams};
  }

  // Whether nothing is fixed about which thread takes which block, and when.
  bool is_free() const {
    return sharing_.threads == 0 && sharing_.chunk_size == 0 && !sharing_.in_order &&
           !scheduling_ && order_ == BlockOrder::row_major;
  }

  void describe(const LaunchConfig& config, Nanoseconds expected_work, ExecutionPlan& plan) const;

 private:
  Sharing in_fixed_chunks(const LaunchConfig& config) const;
  void follow(std::optional<Scheduling> scheduling, bool has_task_size);

  protocol::DispatchFacts facts_;
  int pool_size_;
  Sharing sharing_;
  BlockOrder order_ = BlockOrder::row_major;
  bool refused_order_ = false;
  std::optional<Scheduling> scheduling_;
  std::string scheduling_obstacle_;
  bool has_fixed_chunks_ = false;
  std::int64_t least_streaming_blocks_ = std::numeric_limits<std::int64_t>::max();
};

}  // namespace lanewise::cpu
