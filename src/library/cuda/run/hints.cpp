#include "cuda/run/hints.h"

#include <algorithm>
#include <limits>

namespace lanewise::cuda {
namespace {

// The percentage for shared memory, by CachePreference. The driver rounds it to what the GPU has.
constexpr std::array carveouts{-1, 100, 0, 50};

}  // namespace

Hints::Hints(Context& context, FunctionHandle function, LaunchHints asked, protocol::BlockLoop loop)
    : context_(context),
      function_(function),
      asked_(std::move(asked)),
      loop_(std::move(loop)),
      processors_(context.attribute(DeviceAttribute::multiprocessors)) {
  const Driver& api = context_.api;
  if (asked_.cache) {
    context_.check(api.function_set(function_, FunctionAttribute::carveout,
                                    carveouts.at(static_cast<std::size_t>(*asked_.cache))),
                   "set a kernel's cache preference");
  }
  if (asked_.priority) {
    int last = 0;
    int first = 0;
    context_.check(api.priority_range(&last, &first), "read the range of priorities");
    priority_ = std::max(first, last - *asked_.priority);
  }
  if (asked_.persist) persisting_cache_ = PersistingCache::of(context_);
}

// The driver is left to refuse a cooperative grid, or a block, that does not fit.
std::int64_t Hints::workers(std::int64_t blocks, int blocks_per_processor, bool cooperative) const {
  return std::min<std::int64_t>(blocks, cooperative
                                            ? std::numeric_limits<int>::max()
                                            : processors_ * std::max(blocks_per_processor, 1));
}

Hints::Launch::Launch(const Hints& hints, const KernelNode& plain, std::size_t parameters,
                      bool cooperative, const void* persisting, void* counter)
    : node(plain), logical_grid_(plain.grid), counter_(counter) {
  if (cooperative) attributes.emplace_back(NodeAttribute::cooperative, 1);
  if (hints.priority_ != 0) attributes.emplace_back(NodeAttribute::priority, hints.priority_);
  if (hints.persisting_cache_) {
    const AccessWindow window =
        hints.persisting_cache_->open(persisting, hints.asked_.persist_bytes);
    if (window.bytes > 0) attributes.emplace_back(NodeAttribute::access_window, window);
  }
  if (hints.loop_.scheduling == Scheduling::standard) return;

  parameters_.assign(plain.parameters, plain.parameters + parameters);
  for (const unsigned& extent : logical_grid_) parameters_.push_back(&extent);
  parameters_.push_back(static_cast<const void*>(&counter_));
  node.parameters = parameters_.data();

  int resident = 0;
  const auto threads = static_cast<int>(node.block[0] * node.block[1] * node.block[2]);
  hints.context_.check(
      hints.context_.api.resident_blocks(&resident, node.function, threads, node.shared_bytes),
      "inspect a kernel");
  const std::int64_t blocks = std::int64_t{node.grid[0]} * node.grid[1] * node.grid[2];
  node.grid = {static_cast<unsigned>(hints.workers(blocks, resident, cooperative)), 1, 1};
}

void Hints::describe(bool cooperative, ExecutionPlan& plan) const {
  LaunchHints& applied = plan.choices.hints;
  applied.cache = asked_.cache;
  context_.check(
      context_.api.function_get(&plan.gpu->carveout, FunctionAttribute::carveout, function_),
      "inspect a kernel");
  if (asked_.priority) applied.priority = -priority_;
  if (persisting_cache_) {
    applied.persist = asked_.persist;
    applied.persist_bytes = asked_.persist_bytes;
  } else if (asked_.persist) {
    plan.ignored_hints.push_back({"persist", "this GPU cannot set a part of its L2 cache aside"});
  }
  if (cooperative && asked_.scheduling) {
    plan.ignored_hints.push_back(
        {"scheduling", "a cooperative launch runs all its blocks at once"});
  } else {
    describe_scheduling(asked_, loop_, plan);
  }
  if (loop_.scheduling == Scheduling::standard) return;
  plan.grid = workers(plan.grid.volume(), plan.gpu->blocks_per_processor, cooperative);
}

void describe_scheduling(const LaunchHints& asked, const protocol::BlockLoop& loop,
                         ExecutionPlan& plan) {
  if (!asked.scheduling) return;
  if (loop.scheduling == asked.scheduling) {
    plan.choices.hints.scheduling = loop.scheduling;
  } else {
    plan.ignored_hints.push_back(
        {"scheduling", loop.obstacle.empty() ? "NVRTC's code cannot be changed" : loop.obstacle});
  }
}

}  // namespace lanewise::cuda
