#pragma once

#include <memory>

#include "core/kernel_state.h"
#include "core/pack_arguments.h"
#include "support/aligned_bytes.h"

namespace lanewise::core {

// What a Launch holds.
struct BoundLaunch {
  std::shared_ptr<KernelState> kernel;
  LoadedVariant& variant;
  LaunchConfig config;
  References references;  // they keep the buffers alive
  AlignedBytes packed;
  const Definition* definition = &kernel->definition();  // when `variant` was chosen

  // The same launch with other code of its kernel.
  std::shared_ptr<BoundLaunch> with(LoadedVariant& other) const {
    std::vector<std::byte> bytes(max_argument_bytes);
    std::ranges::copy(packed.span(), bytes.begin());
    return std::make_shared<BoundLaunch>(kernel, other, config, references,
                                         AlignedBytes(other.complete(bytes.data())));
  }
};

}  // namespace lanewise::core
