#pragma once

#include <memory>

#include "backend/backend.h"

namespace lanewise::cuda {

// A GPU that is not here. Its buffers are on the host, so that a program can prepare its launches
// and graphs as usual and thereby fill the cache. Launching is a UsageError.
std::unique_ptr<backend::Backend> create_absent_backend(int compute_capability);

}  // namespace lanewise::cuda
