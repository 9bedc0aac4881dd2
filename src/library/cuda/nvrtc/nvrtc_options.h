#pragma once

#include <string>
#include <vector>

#include "protocol/parse.h"

namespace lanewise::cuda {

struct NvrtcOptions {
  std::vector<std::string> flags;
  std::string notes;
};

// Respells nvcc's options for NVRTC, drops with a note those that only a host compiler or a linker
// would use, and adds the target and the include folders. NVRTC judges the rest.
NvrtcOptions nvrtc_options(const protocol::ParseRequest& request);

}  // namespace lanewise::cuda
