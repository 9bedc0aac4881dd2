#pragma once

#include "commands/json.h"
#include "lanewise/metrics.h"

namespace lanewise::cli {

// All but the nested figures.
Json describe_metrics(const Metrics& metrics);
Json describe_nested(const NestedMetrics& nested);

}  // namespace lanewise::cli
