#include "commands/metrics_report.h"

#include "commands/report.h"

namespace lanewise::cli {

Json describe_metrics(const Metrics& metrics) {
  return {{"timestamp", format_time(metrics.timestamp)},
          {"operations", metrics.operations},
          {"total_ms", metrics.total_ms},
          {"average_ms", metrics.average_ms()},
          {"errors", metrics.errors},
          {"success_rate", metrics.success_rate()}};
}

Json describe_nested(const NestedMetrics& nested) {
  return {{"child_launches", nested.child_launches},
          {"refused_launches", nested.refused_launches},
          {"grids_launched", nested.grids_launched},
          {"runtime_calls", nested.runtime_calls},
          {"average_depth", nested.average_depth},
          {"max_depth", nested.max_depth},
          {"launch_overhead_ms", nested.launch_overhead_ms},
          {"synchronization_overhead_ms", nested.synchronization_overhead_ms},
          {"launch_bytes", nested.launch_bytes},
          {"efficiency", nested.efficiency}};
}

}  // namespace lanewise::cli
