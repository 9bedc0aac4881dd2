#pragma once

#include <vector>

#include "lanewise/plan.h"

namespace lanewise::tuning {

// The changes to `planned` that tuning tries, one choice each, with the likeliest gains first.
// They leave alone what `fixed` sets, and what does not apply to the device or the engine.
std::vector<PlanChoices> list_candidates(const ExecutionPlan& planned, const PlanChoices& fixed,
                                         int processors);

}  // namespace lanewise::tuning
