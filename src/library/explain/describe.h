#pragma once

#include <span>
#include "core/kernel_state.h"
#include "graph/step.h"
#include "lanewise/plan.h"

namespace lanewise::explain {

// Gives a reason for each requested hint that the back end has neither applied nor explained.
void explain_unapplied_hints(const DeviceProperties& device, ExecutionPlan& plan);

// These withdraw `persist` if it names no memory. A step may also have lost its nodes' hints.
void check_hints(const Signature& kernel, ExecutionPlan& plan);
void check_hints(const graph::Step& step, std::span<const graph::Node> nodes, ExecutionPlan& plan);

// The plan that a launch of `variant` follows, without its analysis.
ExecutionPlan describe(const core::KernelState& kernel, const core::LoadedVariant& variant,
                       const LaunchConfig& config);

}  // namespace lanewise::explain
