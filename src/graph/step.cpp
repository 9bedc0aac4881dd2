#include "graph/step.h"

#include <algorithm>

#include "runtime/check_shape.h"
#include "runtime/program_state.h"
#include "runtime/reach.h"

namespace lanewise::graph {
namespace {

using runtime::Access;
using runtime::KernelState;

// As a plain launch finds them, but only those that hold wherever the layout's regions may move.
protocol::Specialization facts_of(const Node& node, const Layout& layout) {
  runtime::Reach reach;
  if (node.reaches_further) reach.add_unknown();
  for (const Use& use : node.uses) {
    const auto [region, offset] = layout.address_of(use);
    const protocol::Allocation& described = layout.description().allocations[region];
    const runtime::Allocation& allocation = *Access::allocation(layout.buffer_of(region));
    if (std::cmp_not_equal(allocation.bytes, described.bytes)) reach.add_unknown();
    reach.add(allocation, reinterpret_cast<const void*>(described.alignment | offset));
  }
  return reach.facts(node.config.block);
}

// The launch whose options a new kernel is built with. Copies and fills alone have none.
const Kernel& model_for(const protocol::FusionStep& step, const std::vector<Node>& nodes) {
  for (const std::uint32_t node : step.nodes) {
    if (nodes[node].kernel) return *nodes[node].kernel;
  }
  return *std::ranges::find_if(nodes, [](const Node& node) { return !!node.kernel; })->kernel;
}

// A fused kernel is the only one of a program that has no variables.
std::shared_ptr<KernelState> adopt(const protocol::FusedKernel& fused,
                                   runtime::ProgramState& owner) {
  const auto parsed = std::make_shared<const protocol::ParsedProgram>(protocol::ParsedProgram{
      .bitcode = fused.variant.bitcode, .kernels = {{fused.variant.symbol, fused.signature}}});
  return std::make_shared<KernelState>(owner, parsed, parsed->kernels[0]);
}

void load_code(Step& step, const protocol::Specialization& facts) {
  step.variant = &step.kernel->variant(facts);
  runtime::check_shared_memory(step.kernel->device().properties(), step.variant->code(),
                               step.config);
}

}  // namespace

std::string Step::name() const {
  return plan.nodes.size() > 1 ? kernel->signature().name : node->name();
}

std::vector<protocol::Address> Step::addresses(const Layout& layout) const {
  std::vector<protocol::Address> all;
  if (kernel) {
    for (const auto& [place, address] : arguments.pointers) all.push_back(address);
  } else {
    for (const Use& use : node->uses) all.push_back(layout.address_of(use));
  }
  return all;
}

std::vector<Step> build_steps(const Recording& recording, const Layout& layout,
                              const protocol::FusionPlan& plan) {
  std::vector<std::shared_ptr<KernelState>> fused(plan.kernels.size());
  std::vector<Step> steps;
  steps.reserve(plan.steps.size());
  for (const protocol::FusionStep& planned : plan.steps) {
    const Node& node = recording.nodes()[planned.nodes.front()];
    Step& step = steps.emplace_back(planned, &node);
    if (const auto& launch = planned.launch) {
      const protocol::FusedKernel& code = plan.kernels[launch->kernel];
      auto& kernel = fused[launch->kernel];
      const KernelState& model = Access::state(model_for(planned, recording.nodes()));
      if (!kernel) kernel = adopt(code, model.program());
      step.kernel = {kernel, &kernel->with(model.requested())};
      step.config = {launch->grid, launch->block, static_cast<std::int64_t>(launch->shared_bytes)};
      step.arguments = launch->arguments;
      load_code(step, code.variant.specialization);
    } else if (node.kernel) {
      step.kernel = Access::shared_state(*node.kernel);
      step.config = node.config;
      step.arguments = layout.arguments_of(node);
      load_code(step, facts_of(node, layout));
    }
  }
  return steps;
}

}  // namespace lanewise::graph
