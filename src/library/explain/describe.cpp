// The public view of plans, for a launch and for a graph's step.

#include "explain/describe.h"

#include <fmt/format.h>

#include "core/program_state.h"
#include "explain/analysis.h"
#include "graph/executable_state.h"

namespace lanewise {
namespace {

const graph::Step& launch_step(const graph::Schedule& schedule, std::size_t index) {
  const std::vector<graph::Step>& steps = schedule.steps();
  if (index >= steps.size()) {
    throw UsageError(fmt::format("no step {}: the executable has {}", index, steps.size()));
  }
  if (!steps[index].variant) throw UsageError(fmt::format("step {} is not a launch", index));
  return steps[index];
}

// The reason starts with its place, if it has one.
Remark explain_level(Engine engine, const std::string& reason) {
  const std::string lead = fmt::format("this kernel runs {} because ",
                                       engine == Engine::fibers ? "on fibers" : "warp by warp");
  const std::size_t colon = reason.find(": ");
  if (colon == std::string::npos) return {"", lead + reason};
  return {reason.substr(0, colon), lead + reason.substr(colon + 2)};
}

Listing list(const core::KernelState& kernel, const core::LoadedVariant& variant) {
  return kernel.program().list(kernel.parsed(), kernel.info(), variant.origin());
}

}  // namespace

ExecutionPlan explain::describe(const core::KernelState& kernel, const core::LoadedVariant& variant,
                                const LaunchConfig& config) {
  const backend::Code& code = variant.code();
  ExecutionPlan plan{.kernel = kernel.signature().name,
                     .grid = config.grid,
                     .block = config.block,
                     .shared_bytes = config.shared_bytes +
                                     static_cast<std::int64_t>(code.info.static_shared_bytes),
                     .choices = {code.info.engine, variant.origin().fixed.optimization},
                     .requested = kernel.requested(),
                     .tuned = variant.origin().tuned,
                     .instruction_set = kernel.device().properties().architecture,
                     .uses_tensor_cores = code.uses_tensor_cores};
  code.describe(config, plan);
  if (const std::string& reason = code.info.reason; !reason.empty()) {
    plan.remarks.insert(plan.remarks.begin(), explain_level(code.info.engine, reason));
  }
  return plan;
}

ExecutionPlan Launch::plan() const {
  ExecutionPlan plan = explain::describe(*state_->kernel, state_->variant, state_->config);
  explain::check_hints(state_->kernel->signature(), plan);
  explain::explain_unapplied_hints(state_->kernel->device().properties(), plan);
  core::BoundLaunch analysed = *state_;
  analysed.config.cooperative = false;  // or else a graph would not look into it
  const graph::Recording recording = explain::record_alone(analysed);
  plan.analysis = explain::analyse_node(recording, {recording, recording.initial().buffers}, 0);
  return plan;
}

Listing Launch::listing() const { return list(*state_->kernel, state_->variant); }

ExecutionPlan Executable::plan(std::size_t index) const {
  const auto view = state_->view();
  const graph::Step& step = launch_step(view.schedule, index);
  ExecutionPlan plan = explain::describe(*step.kernel, *step.variant, step.config);
  plan.kernel = step.name();
  explain::check_hints(step, view.recording.nodes(), plan);
  if (plan.choices.hints != LaunchHints{} || step.sweep) {
    const auto is_launch = [](const graph::Step& each) {
      return each.variant || (each.algorithm && each.algorithm->is_launch());
    };
    const auto earlier = std::span(view.schedule.steps()).first(index);
    view.schedule.replay().describe(std::ranges::count_if(earlier, is_launch), plan);
  }
  explain::explain_unapplied_hints(state_->device().properties(), plan);
  plan.analysis = explain::analyse_step(view.recording, view.schedule.layout(), step.plan);
  return plan;
}

Listing Executable::listing(std::size_t index) const {
  const auto view = state_->view();
  const graph::Step& step = launch_step(view.schedule, index);
  return list(*step.kernel, *step.variant);
}

}  // namespace lanewise
