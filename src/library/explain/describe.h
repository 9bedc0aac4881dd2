#pragma once

#include "core/kernel_state.h"

namespace lanewise::plan {

// The plan that a launch of `variant` follows, without its analysis.
ExecutionPlan describe(const core::KernelState& kernel, const core::LoadedVariant& variant,
                       const LaunchConfig& config);

}  // namespace lanewise::plan
