#pragma once

#include "cuda/nvrtc/nvrtc.h"

namespace lanewise::cuda {

// The kernels and variables in NVRTC's output, which itself says nothing about their types.
//
// Clang describes them if it accepts the source. Otherwise NVRTC is asked again, through templates,
// which gives the kinds and sizes of parameters but no names or fields. The variables' sizes are
// left for the loaded module to tell.
protocol::ParsedProgram describe_nvrtc_output(const protocol::ParseRequest& request,
                                              const NvrtcOutput& output);

}  // namespace lanewise::cuda
