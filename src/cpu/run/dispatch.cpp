#include "cpu/run/dispatch.h"

namespace lanewise::cpu {

DispatchPlanner::DispatchPlanner(protocol::DispatchFacts facts, const DeviceProperties& machine)
    : facts_(std::move(facts)), pool_size_(machine.processors) {
  if (facts_.streamed_bytes == 0) return;
  // An output that fits beside its inputs is better left in the cache, for the next launch.
  const auto least_streamed_bytes = static_cast<std::int64_t>(machine.cache_bytes / 4 * 3);
  least_streaming_blocks_ = ceil_div(least_streamed_bytes, facts_.streamed_bytes);
}

void DispatchPlanner::follow(const PlanChoices& choices) {
  const auto& [threads, blocks_per_task, block_order] = choices.dispatch;
  sharing_ = {threads.value_or(0), blocks_per_task.value_or(0)};
  refused_order_ = block_order == BlockOrder::tiled && !facts_.block_wait.empty();
  if (block_order && !refused_order_) order_ = *block_order;
  if (choices.code.streaming_stores == true && facts_.streamed_bytes > 0) {
    least_streaming_blocks_ = 0;
  }
}

void DispatchPlanner::describe(const LaunchConfig& config, Nanoseconds expected_work,
                               ExecutionPlan& plan) const {
  const Dispatch dispatch = this->plan(config);
  const auto blocks = static_cast<std::uint64_t>(config.grid.volume());
  const int threads = dispatch.sharing.threads_for(blocks, expected_work, pool_size_);
  const std::uint64_t first_task =
      Split(blocks, expected_work, threads, dispatch.sharing).size(0, blocks);
  plan.choices.dispatch = {
      threads,
      static_cast<int>(std::min<std::uint64_t>(first_task, std::numeric_limits<int>::max())),
      dispatch.order};
  plan.tasks_shrink = threads > 1 && dispatch.sharing.chunk_size == 0;
  if (plan.choices.code.streaming_stores) plan.choices.code.streaming_stores = dispatch.streams;
  if (refused_order_) {
    plan.remarks.push_back(
        {facts_.block_wait,
         "blocks start in row-major order, because one may wait here for another"});
  }
}

}  // namespace lanewise::cpu
