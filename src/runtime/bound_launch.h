#pragma once

#include <memory>

#include "runtime/kernel_state.h"
#include "runtime/pack_arguments.h"
#include "support/aligned_bytes.h"

namespace lanewise::runtime {

// What a Launch holds.
struct BoundLaunch {
  std::shared_ptr<KernelState> kernel;
  LoadedVariant& variant;
  LaunchConfig config;
  References references;  // they keep the buffers alive
  AlignedBytes packed;
};

}  // namespace lanewise::runtime
