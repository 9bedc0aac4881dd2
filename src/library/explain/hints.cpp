#include "explain/describe.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/types.h"

namespace lanewise::explain {
namespace {

auto entries_of(const LaunchHints& hints) { return PlanChoices{.hints = hints}.entries(); }

bool is_ignored(const ExecutionPlan& plan, const std::string& name) {
  return std::ranges::count(plan.ignored_hints, name, &IgnoredHint::name) > 0;
}

const char* usual_reason(const DeviceProperties& device, const std::string& hint) {
  if (hint == "persist_bytes") return "there is no persisting window";
  if (device.kind == DeviceKind::cuda) return "the GPU is absent";
  if (hint == "priority") return "the CPU's threads serve all streams alike";
  return "a program cannot divide the CPU's caches";
}

void withdraw_window(ExecutionPlan& plan, std::string reason) {
  LaunchHints& applied = plan.choices.hints;
  if (!applied.persist) return;
  plan.ignored_hints.push_back({"persist", std::move(reason)});
  applied.persist = std::nullopt;
  applied.persist_bytes = std::nullopt;
}

}  // namespace

void explain_unapplied_hints(const DeviceProperties& device, ExecutionPlan& plan) {
  const auto applied = entries_of(plan.choices.hints);
  for (const auto& entry : entries_of(plan.requested.hints)) {
    const std::string& name = entry.first;
    const auto is_same = [&](const auto& other) { return other.first == name; };
    if (std::ranges::any_of(applied, is_same) || is_ignored(plan, name)) continue;
    plan.ignored_hints.push_back({name, usual_reason(device, name)});
  }
}

void check_hints(const Signature& kernel, ExecutionPlan& plan) {
  const std::optional<std::string>& name = plan.requested.hints.persist;
  if (!name || find_pointer_parameter(kernel, *name)) return;
  withdraw_window(plan, fmt::format("'{}' has no pointer parameter '{}'", kernel.name, *name));
}

void check_hints(const graph::Step& step, std::span<const graph::Node> nodes, ExecutionPlan& plan) {
  if (const auto& name = plan.requested.hints.persist; name && !step.persisting) {
    withdraw_window(plan, fmt::format("no pointer parameter '{}' has memory in this step", *name));
  }
  const auto kept = entries_of(plan.requested.hints);
  for (const std::uint32_t index : step.plan.nodes) {
    const std::optional<Kernel>& kernel = nodes[index].kernel;
    if (!kernel) continue;
    for (const auto& entry : entries_of(core::Access::state(*kernel).requested().hints)) {
      if (std::ranges::count(kept, entry) > 0) continue;
      plan.ignored_hints.push_back(
          {entry.first, fmt::format("'{}' is fused with an earlier launch, whose hint differs",
                                    kernel->name())});
    }
  }
}

}  // namespace lanewise::explain
