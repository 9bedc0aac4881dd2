#pragma once

#include "lanewise/options.h"
#include "protocol/variant.h"

namespace lanewise::protocol {

// What a back end is asked to build. It adds its own target.
struct KernelOrder {
  Variant variant;
  Engine engine = Engine::automatic;
  OptimizationLevel optimization = OptimizationLevel::o3;

  void serialize(auto& archive) { archive(variant, engine, optimization); }
};

}  // namespace lanewise::protocol
