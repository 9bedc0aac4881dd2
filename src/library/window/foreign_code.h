#pragma once

#include "core/device_state.h"

namespace lanewise::window {

// Whether the process has loaded code that may give a GPU work without our seeing it, such as NCCL
// or cuDNN. That work would overtake whatever we held back. All such code names NVIDIA's driver
// library, whether it links to that or opens it.
bool may_share_gpu(core::DeviceState& device);

}  // namespace lanewise::window
