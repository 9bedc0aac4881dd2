#pragma once

#include "abi/warps.h"

namespace lanewise::cpu {

// What the code of the warp level calls; see abi/warps.h. It works in rounds. In each, every lane
// that is parked at a loop has another try, and warp operations that have all their lanes are
// performed. When there are neither, the barriers open.
std::uint32_t next_region(abi::Warps* warps, abi::Queues* queues, const abi::Cut* cuts,
                          std::uint32_t count, abi::WarpRequest* requests);

}  // namespace lanewise::cpu
