#pragma once

#include <map>
#include <string>

#include "job/job.h"
#include "lanewise/argument.h"

namespace lanewise::cli {

using DeviceBuffers = std::map<std::string, AnyBuffer>;

// Looks up the buffers that a value names. The launch then checks it against the parameter.
Argument to_argument(const Value& value, const Job& job, const DeviceBuffers& buffers);

}  // namespace lanewise::cli
