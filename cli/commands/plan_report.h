#pragma once

#include "commands/json.h"
#include "lanewise/plan.h"

namespace lanewise::cli {

// See docs/reference/plans.md.
Json describe_choices(const PlanChoices& choices);
Json describe_plan(const ExecutionPlan& plan);

}  // namespace lanewise::cli
