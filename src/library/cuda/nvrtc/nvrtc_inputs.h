#pragma once

#include "protocol/parse.h"

namespace lanewise::cuda {

// Every file that NVRTC might read or seek for a request, for it does not tell. This follows all
// #include lines into all folders. A user's #include of a macro gives an input that never holds.
// The request's last root is the current directory, where NVRTC looks too.
protocol::Inputs find_nvrtc_inputs(const protocol::ParseRequest& request);

}  // namespace lanewise::cuda
