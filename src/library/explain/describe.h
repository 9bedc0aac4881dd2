#pragma once

#include "core/kernel_state.h"

namespace lanewise::plan {

// The plan that a launch of `variant` follows, without its analysis.
ExecutionPlan describe(const runtime::KernelState& kernel, const runtime::LoadedVariant& variant,
                       const LaunchConfig& config);

}  // namespace lanewise::plan
