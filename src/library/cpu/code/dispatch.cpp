#include "cpu/code/dispatch.h"

namespace lanewise::cpu {

DispatchPlanner::DispatchPlanner(protocol::DispatchFacts facts, Engine engine,
                                 const DeviceProperties& machine)
    : facts_(std::move(facts)), pool_size_(machine.processors) {
  sharing_.in_order = !facts_.block_wait.empty();
  // Only fibers can spin. A block that waits for the end of another thread's long task would leave
  // the threads taking turns.
  if (sharing_.in_order && engine == Engine::fibers) sharing_.chunk_size = 1;
  if (facts_.streamed_bytes == 0) return;
  // An output that fits beside its inputs is better left in the cache, for the next launch.
  const auto least_streamed_bytes = static_cast<std::int64_t>(machine.cache_bytes / 4 * 3);
  least_streaming_blocks_ = ceil_div(least_streamed_bytes, facts_.streamed_bytes);
}

void DispatchPlanner::follow(const PlanChoices& choices) {
  const auto& [threads, blocks_per_task, block_order] = choices.dispatch;
  sharing_.threads = threads.value_or(0);
  sharing_.chunk_size = blocks_per_task.value_or(sharing_.chunk_size);
  follow(choices.hints.scheduling, blocks_per_task.has_value());
  refused_order_ = block_order == BlockOrder::tiled && sharing_.in_order;
  if (block_order && !refused_order_) order_ = *block_order;
  if (choices.code.streaming_stores == true && facts_.streamed_bytes > 0) {
    least_streaming_blocks_ = 0;
  }
}

void DispatchPlanner::follow(std::optional<Scheduling> scheduling, bool has_task_size) {
  scheduling_ = scheduling;
  if (scheduling.value_or(Scheduling::standard) == Scheduling::standard) return;
  if (has_task_size) {
    scheduling_obstacle_ = "blocks_per_task has fixed the tasks";
  } else if (scheduling == Scheduling::dynamic) {
    sharing_.is_fine = true;
  } else if (sharing_.in_order) {
    scheduling_obstacle_ =
        facts_.block_wait +
        ": a block may wait here for another, which only dynamic scheduling allows";
  } else {
    has_fixed_chunks_ = true;
  }
}

Sharing DispatchPlanner::in_fixed_chunks(const LaunchConfig& config) const {
  const int threads = sharing_.threads > 0 ? std::min(sharing_.threads, pool_size_) : pool_size_;
  Sharing sharing = sharing_;
  sharing.chunk_size = static_cast<int>(std::min<std::int64_t>(
      ceil_div(config.grid.volume(), threads), std::numeric_limits<int>::max()));
  return sharing;
}

void DispatchPlanner::describe(const LaunchConfig& config, Nanoseconds expected_work,
                               ExecutionPlan& plan) const {
  const Dispatch dispatch = this->plan(config);
  const auto blocks = static_cast<std::uint64_t>(config.grid.volume());
  const int threads = dispatch.sharing.threads_for(blocks, expected_work, pool_size_);
  const Split split(blocks, expected_work, threads, dispatch.sharing);
  const std::uint64_t first_task = split.chunk_size(std::min(blocks, split.share_size(blocks, 0)));
  plan.choices.dispatch = {
      threads,
      static_cast<int>(std::min<std::uint64_t>(first_task, std::numeric_limits<int>::max())),
      dispatch.order};
  plan.tasks_shrink = threads > 1 && dispatch.sharing.chunk_size == 0 && !dispatch.sharing.is_fine;
  if (plan.choices.code.streaming_stores) plan.choices.code.streaming_stores = dispatch.streams;
  if (scheduling_ && config.cooperative) {
    plan.ignored_hints.push_back(
        {"scheduling", "a cooperative launch runs all its blocks at once"});
  } else if (!scheduling_obstacle_.empty()) {
    plan.ignored_hints.push_back({"scheduling", scheduling_obstacle_});
  } else {
    plan.choices.hints.scheduling = scheduling_;
  }
  if (refused_order_) {
    plan.remarks.push_back(
        {facts_.block_wait,
         "blocks start in row-major order, because one may wait here for another"});
  }
}

}  // namespace lanewise::cpu
