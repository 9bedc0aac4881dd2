#include <algorithm>

#include "core/check_usage.h"
#include "graph/executable_state.h"
#include "lanewise/metrics.h"
#include "measure/backlog.h"
#include "observe/listener.h"

namespace lanewise {
namespace observe {
namespace {

class Sums {
 public:
  void add(Sample& sample) {
    const Sample::Outcome& outcome = sample.outcome();
    sums_.timestamp = std::max(sums_.timestamp, sample.submitted);
    ++sums_.operations;
    sums_.errors += outcome.has_failed;
    sums_.total_ms += outcome.milliseconds;
    add(outcome.nested, !outcome.has_failed);
    for (const auto& step : sample.steps) add(step->outcome().nested, !outcome.has_failed);
  }

  Metrics metrics() const {
    Metrics metrics = sums_;
    NestedMetrics& nested = metrics.nested;
    if (const std::uint64_t run = nested.child_launches - nested.refused_launches; run > 0) {
      nested.average_depth = static_cast<double>(depth_sum_) / static_cast<double>(run);
    }
    if (metrics.total_ms > 0) {
      const double overhead = nested.launch_overhead_ms + nested.synchronization_overhead_ms;
      nested.efficiency = 100 * std::max(0.0, 1 - overhead / metrics.total_ms);
    }
    return metrics;
  }

 private:
  void add(const backend::NestedCounts& counts, bool is_timed) {
    NestedMetrics& nested = sums_.nested;
    nested.child_launches += counts.child_launches + counts.refused_launches;
    nested.refused_launches += counts.refused_launches;
    nested.grids_launched += counts.grids_launched;
    nested.runtime_calls += counts.runtime_calls + counts.refused_launches;
    nested.max_depth = std::max(nested.max_depth, counts.max_depth);
    nested.launch_bytes += counts.launch_bytes;
    depth_sum_ += counts.depth_sum;
    if (!is_timed) return;
    nested.launch_overhead_ms += counts.launch_ms;
    nested.synchronization_overhead_ms += counts.synchronization_ms;
  }

  Metrics sums_;
  std::uint64_t depth_sum_ = 0;
};

}  // namespace

class MeterState final : public Listener {
 public:
  explicit MeterState(const core::DeviceState& device) : device_(device) {}

  bool wants(core::DeviceState& device, Kind kind) override {
    return &device == &device_ &&
           (kind == Kind::launch || kind == Kind::graph || kind == Kind::matmul);
  }
  void add_sample(const std::shared_ptr<Sample>& sample) override { backlog_.add({sample}); }

  Metrics total() {
    const auto lock = backlog_.settle();
    return total_.metrics();
  }

  std::map<std::string, Metrics> by_name() {
    const auto lock = backlog_.settle();
    std::map<std::string, Metrics> all;
    for (const auto& [name, sums] : by_name_) all.emplace(name, sums.metrics());
    return all;
  }

  Metrics of(const core::DeviceState& device, const std::string& name) {
    core::check_device(device_, device, "kernel or graph");
    return by_name()[name];
  }

  void reset() {
    const auto lock = backlog_.settle();
    total_ = {};
    by_name_.clear();
  }

 private:
  struct Item {
    std::shared_ptr<Sample> sample;
  };

  const core::DeviceState& device_;
  Sums total_;
  std::map<std::string, Sums> by_name_;
  Backlog<Item> backlog_{[this](const Item& item) {
    total_.add(*item.sample);
    by_name_[item.sample->name].add(*item.sample);
  }};
};

}  // namespace observe

using core::Access;

Meter::Meter(const Device& device)
    : state_(std::make_shared<observe::MeterState>(Access::state(device))) {
  observe::subscribe(state_);
}

Metrics Meter::total() const { return state_->total(); }

Metrics Meter::of(const Kernel& kernel) const {
  return state_->of(Access::state(kernel).device(), kernel.name());
}

Metrics Meter::of(const Executable& executable) const {
  const graph::ExecutableState& graph = Access::state(executable);
  return state_->of(graph.device(), graph.name());
}

std::map<std::string, Metrics> Meter::by_name() const { return state_->by_name(); }

void Meter::reset() const { state_->reset(); }

}  // namespace lanewise
