#include <fmt/format.h>

#include "core/check_usage.h"
#include "graph/executable_state.h"
#include "graph/operations.h"

namespace lanewise {

using core::Access;

void Executable::run() const { run(state_->device().default_stream()); }

void Executable::run(const Stream& stream) const {
  core::StreamState& target = Access::state(stream);
  core::check_device(state_->device(), target.device, "stream");
  core::Diversion::forbid(target, "run an executable");
  if (stream.is_captured()) throw UsageError("an executable cannot run in a CUDA graph's capture");
  state_->run(target);
}

void Executable::set(const Argument::Changing& parameter) const { state_->set(parameter); }

void Executable::bind(const AnyBuffer& original, const AnyBuffer& replacement) const {
  state_->bind(original, replacement);
}

std::vector<Operation> Executable::operations() const {
  const auto view = state_->view();
  return graph::describe_steps(view.recording, view.bindings, view.schedule);
}

std::vector<Operation> Executable::originals() const {
  const auto view = state_->view();
  return graph::describe_nodes(view.recording, view.bindings, view.schedule.layout());
}

std::vector<Refusal> Executable::refusals() const {
  const auto view = state_->view();
  std::vector<Refusal> refusals;
  for (const auto& [earlier, later, reason, line] : view.schedule.plan().refusals) {
    refusals.push_back({earlier, later, reason, line});
    for (const std::uint32_t index : {earlier, later}) {
      const graph::Node& node = view.recording.nodes()[index];
      if (const std::string_view why = node.why_opaque(); !why.empty()) {
        refusals.back().reason = fmt::format("{} is never fused: {}", node.name(), why);
      }
    }
  }
  return refusals;
}

ScratchUsage Executable::scratch_usage() const {
  const auto view = state_->view();
  ScratchUsage usage{.allocated_bytes = view.schedule.scratch_bytes()};
  const auto& fates = view.schedule.plan().allocations;
  for (std::uint32_t region = 0; region < fates.size(); ++region) {
    const AnyBuffer& buffer = view.schedule.layout().buffer_of(region);
    if (Access::allocation(buffer)->is_placeholder) usage.declared_bytes += buffer.size_bytes();
    if (fates[region] == protocol::AllocationFate::vanished) {
      usage.vanished.push_back(graph::name_of(view.recording, view.schedule.layout(), region));
    }
  }
  return usage;
}

std::vector<std::pair<std::string, CodeInfo>> Executable::launches() const {
  const auto view = state_->view();
  std::vector<std::pair<std::string, CodeInfo>> launches;
  for (const graph::Step& step : view.schedule.steps()) {
    if (step.variant) launches.emplace_back(step.name(), step.variant->code().info);
  }
  return launches;
}

std::string Executable::fallback_reason() const { return state_->view().fallback_reason; }

}  // namespace lanewise
