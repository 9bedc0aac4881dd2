#pragma once

// For programs whose own arrays stand in for device memory, as CPU tensors do in an extension of
// PyTorch. They read results without waiting, so work must end before the call that submits it.

#include "lanewise/export.h"

namespace lanewise::backend {

LANEWISE_API void share_host_memory();
bool shares_host_memory();
// Also with CUDA_LAUNCH_BLOCKING=1.
bool does_work_block();

}  // namespace lanewise::backend
