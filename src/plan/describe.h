#pragma once

#include "runtime/kernel_state.h"

namespace lanewise::runtime {

// The plan that a launch of `variant` follows, without its analysis.
ExecutionPlan describe_plan(const KernelState& kernel, const LoadedVariant& variant,
                            const LaunchConfig& config);

}  // namespace lanewise::runtime
