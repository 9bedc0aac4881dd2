#pragma once

#include <memory>
#include <vector>

#include "core/kernel_state.h"
#include "graph/layout.h"
#include "matmul/algorithm.h"

namespace lanewise::graph {

// One launch, copy, fill or matrix product of an executable.
struct Step {
  protocol::FusionStep plan;
  const Node* node = nullptr;                          // the first of its nodes
  std::vector<std::uint32_t> after;                    // the earlier steps that it waits for
  std::shared_ptr<const matmul::Algorithm> algorithm;  // for a matrix product

  // The rest is for a launch.
  std::shared_ptr<core::KernelState> kernel;
  protocol::Specialization facts;
  core::LoadedVariant* variant = nullptr;
  LaunchConfig config;
  protocol::PackedArguments arguments;
  std::optional<protocol::Address> persisting;   // where the hinted L2 window starts
  std::shared_ptr<const protocol::Sweep> sweep;  // regions that share memory have one number in it
  backend::Estimate estimate;

  // A fused launch has its own name, and any other step has its node's.
  std::string name() const;
  // Each place where it points into a region.
  std::vector<protocol::Address> addresses(const Layout& layout) const;
};

// Compiles and loads the code of a plan's steps.
std::vector<Step> build_steps(const Recording& recording, const Layout& layout,
                              const protocol::FusionPlan& plan);

}  // namespace lanewise::graph
