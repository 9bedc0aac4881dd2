#pragma once

#include "lanewise/options.h"
#include "protocol/variant.h"

namespace lanewise::protocol {

// What a back end is asked to build. It adds its own target.
struct KernelOrder {
  Variant variant;
  Engine engine = Engine::automatic;
  OptimizationLevel optimization = OptimizationLevel::o3;
  Scheduling scheduling = Scheduling::standard;  // changes only a GPU's code

  void serialize(auto& archive) { archive(variant, engine, optimization, scheduling); }
};

}  // namespace lanewise::protocol
