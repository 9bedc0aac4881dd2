#pragma once

#include <optional>
#include <span>

#include "graph/step.h"
#include "lanewise/plan.h"

namespace lanewise::plan {

// Gives a reason for each requested hint that the back end has neither applied nor explained.
void explain_unapplied_hints(const DeviceProperties& device, ExecutionPlan& plan);

// These withdraw `persist` if it names no memory. A step may also have lost its nodes' hints.
void check_hints(const Signature& kernel, ExecutionPlan& plan);
void check_hints(const graph::Step& step, std::span<const graph::Node> nodes, ExecutionPlan& plan);

}  // namespace lanewise::plan
