#include "lanewise/graph.h"

#include <fmt/format.h>

#include <atomic>
#include <mutex>

#include "core/check_usage.h"
#include "core/kernel_state.h"
#include "graph/executable_state.h"
#include "graph/operations.h"
#include "support/long_mutex.h"

namespace lanewise {

// A recording that several threads may add to.
class graph::GraphState final : public core::Recorder {
 public:
  explicit GraphState(core::DeviceState& device) : device(device), recording_(device) {}

  core::DeviceState& device;

  // Calls a member of the recording.
  auto locked(auto member, const auto&... arguments) {
    const std::scoped_lock lock(mutex_);
    return (recording_.*member)(arguments...);
  }
  Recording snapshot() {
    const std::scoped_lock lock(mutex_);
    return recording_;
  }

  void add_launch(const Kernel& kernel, const LaunchConfig& config,
                  std::span<const std::byte> packed, const core::References& references) override {
    locked(&Recording::add_launch, kernel, config, packed, references,
           std::map<std::string, std::uint32_t>());
  }
  void add_copy(const AnyBuffer& to, const AnyBuffer& from) override {
    locked(&Recording::add_copy, to, from);
  }
  void add_fill(const AnyBuffer& to, std::span<const std::byte> pattern) override {
    locked(&Recording::add_fill, to, pattern);
  }
  void add_matmul(const matmul::BoundRequest& product) override {
    locked(&Recording::add_matmul, product);
  }

 private:
  LongMutex mutex_;
  Recording recording_;
};

using core::Access;
using graph::Recording;

Graph::Graph(const Device& device)
    : state_(std::make_shared<graph::GraphState>(Access::state(device))) {}

Device Graph::device() const { return state_->device.handle(); }

AnyBuffer Graph::scratch(std::size_t count, ElementType element) {
  // Far more than any device has, since it may vanish.
  constexpr std::size_t max_bytes = std::size_t{1} << 44;
  if (element.size != 0 && count > max_bytes / element.size) {
    throw UsageError(fmt::format("a scratch buffer of {} {}-byte elements exceeds {} bytes", count,
                                 element.size, max_bytes));
  }
  return state_->locked(&Recording::add_scratch, count * element.size).reinterpret(element);
}

void Graph::treat_as_scratch(const AnyBuffer& buffer) {
  state_->locked(&Recording::treat_as_scratch, buffer);
}

std::uint64_t Graph::next_parameter_id() {
  static std::atomic<std::uint64_t> count = 0;
  return ++count;
}

void Graph::label(const AnyBuffer& buffer, std::string name, Dimensions dimensions) {
  state_->locked(&Recording::add_label,
                 graph::Label{buffer, std::move(name), std::move(dimensions)});
}

void Graph::launch(const Kernel& kernel, const LaunchConfig& config, Kernel::Arguments arguments) {
  core::check_device(state_->device, Access::state(kernel).device(), "kernel");
  core::record_launch(*state_, kernel, config, arguments);
}

void Graph::matmul(const Matmul& product, const MatmulBuffers& buffers) {
  state_->add_matmul(matmul::check(state_->device, product, buffers));
}

void Graph::copy(const AnyBuffer& to, const AnyBuffer& from) {
  core::check_copy(state_->device, to, from);
  state_->add_copy(to, from);
}

void Graph::fill_bytes(const AnyBuffer& buffer, std::span<const std::byte> pattern) {
  core::check_fill(state_->device, buffer);
  state_->add_fill(buffer, pattern);
}

void Graph::record(const std::function<void()>& submit) {
  record(state_->device.default_stream(), submit);
}

void Graph::record(const Stream& stream, const std::function<void()>& submit) {
  const std::shared_ptr<void> recording = start_recording(stream);
  submit();
}

std::shared_ptr<void> Graph::start_recording(const Stream& stream) {
  struct Scope {
    Scope(Stream recorded, std::shared_ptr<graph::GraphState> recorder)
        : stream(std::move(recorded)),
          graph(std::move(recorder)),
          diversion(Access::state(stream), *graph) {}

    Stream stream;
    std::shared_ptr<graph::GraphState> graph;
    core::Diversion diversion;
  };
  core::check_device(state_->device, Access::state(stream).device, "stream");
  return std::make_shared<Scope>(stream, state_);
}

std::vector<Operation> Graph::operations() const {
  const Recording recording = state_->snapshot();
  const graph::Bindings& bindings = recording.initial();
  return graph::describe_nodes(recording, bindings, graph::Layout(recording, bindings.buffers));
}

Executable Graph::compile(const GraphOptions& options) const {
  return Access::wrap<Executable>(
      std::make_shared<graph::ExecutableState>(state_->snapshot(), options));
}

}  // namespace lanewise
