#pragma once

#include "lanewise/device.h"
#include "protocol/parse.h"

namespace lanewise::core {

// What the options, the settings and a debugger's presence ask for.
protocol::Tools choose_tools(const DeviceProperties& device, const CompileOptions& options);

// The counts go to `lanewise cover` when the process ends.
void report_coverage_at_exit(const protocol::Coverage& coverage, const AnyBuffer& counters);

}  // namespace lanewise::core
