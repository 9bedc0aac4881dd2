#include "graph/step.h"

#include <algorithm>
#include <map>
#include <utility>

#include "core/check_usage.h"
#include "core/program_state.h"
#include "core/reach.h"
#include "support/in_parallel.h"
#include "support/types.h"

namespace lanewise::graph {
namespace {

using core::Access;
using core::KernelState;

// As a plain launch finds them, but only those that hold wherever the layout's regions may move.
protocol::Specialization facts_of(const Node& node, const Layout& layout) {
  core::Reach reach;
  if (node.reaches_further) reach.add_unknown();
  for (const Use& use : node.uses) {
    const auto [region, offset] = layout.address_of(use);
    const protocol::Allocation& described = layout.description().allocations[region];
    const core::Allocation& allocation = *Access::allocation(layout.buffer_of(region));
    if (std::cmp_not_equal(allocation.bytes, described.bytes)) reach.add_unknown();
    if (use.texture_format) {
      reach.add_texture(allocation, {use.place, *use.texture_format});
    } else {
      reach.add(allocation, reinterpret_cast<const void*>(described.alignment | offset));
    }
  }
  return reach.facts(node.config.block);
}

// Fusion's own facts speak only of pointers.
void add_texture_facts(const protocol::PackedArguments& arguments,
                       protocol::Specialization& facts) {
  for (const auto& [place, texture] : arguments.textures) {
    facts.textures.push_back({place, texture.format});
    facts.small_buffers &= std::cmp_less(texture.memory.size(), core::Reach::small_bytes);
    for (const auto& [pointer_place, address] : arguments.pointers) {
      facts.disjoint &= address.allocation != texture.memory.allocation;
    }
  }
}

// The program whose options a new kernel is built with. Copies and fills alone have none.
core::ProgramState& program_for(const protocol::FusionStep& step, const std::vector<Node>& nodes) {
  const auto own = std::ranges::find_if(step.nodes, [&](auto i) { return !!nodes[i].kernel; });
  const Node& node = own != step.nodes.end()
                         ? nodes[*own]
                         : *std::ranges::find(nodes, Operation::Type::launch, &Node::type);
  return Access::state(*node.kernel).program();
}

// What the user has fixed for any of a step's launches; where they differ, for the earliest.
PlanChoices requested_for(const protocol::FusionStep& step, const std::vector<Node>& nodes) {
  PlanChoices choices;
  for (const std::uint32_t i : step.nodes) {
    if (nodes[i].kernel) choices = choices.over(Access::state(*nodes[i].kernel).requested());
  }
  return choices;
}

// What the earliest of a step's launches that asks for a persisting window points to.
std::optional<protocol::Address> find_persisting(const Step& step, const std::vector<Node>& nodes,
                                                 const Layout& layout) {
  for (const std::uint32_t i : step.plan.nodes) {
    const Node& node = nodes[i];
    if (!node.kernel) continue;
    const auto& name = Access::state(*node.kernel).requested().hints.persist;
    if (!name) continue;
    const Field* pointer = find_pointer_parameter(node.kernel->signature(), *name);
    if (!pointer) break;
    const auto use = std::ranges::find(node.uses, pointer->offset, &Use::place);
    if (use == node.uses.end()) break;
    // Fusion may have left the buffer in registers.
    const protocol::Address address = layout.address_of(*use);
    if (std::ranges::count(step.addresses(layout), address.allocation,
                           &protocol::Address::allocation) > 0)
      return address;
    break;
  }
  return std::nullopt;
}

// A fused kernel is the only one of a program that has no variables.
std::shared_ptr<KernelState> adopt(const protocol::FusedKernel& fused, core::ProgramState& owner) {
  const auto parsed = std::make_shared<const protocol::ParsedProgram>(protocol::ParsedProgram{
      .kernels = {{fused.variant.symbol, fused.signature, std::nullopt, fused.variant.code}}});
  return std::make_shared<KernelState>(owner, core::Definition{parsed, parsed->kernels[0]});
}

// One kernel's variants are compiled one at a time, so each kernel's steps form one task.
void load_code(std::span<Step> steps) {
  std::map<const KernelState*, std::size_t> task_of;
  std::vector<std::vector<Step*>> tasks;
  for (Step& step : steps) {
    if (!step.kernel) continue;
    const auto [entry, is_new] = task_of.try_emplace(step.kernel.get(), tasks.size());
    if (is_new) tasks.emplace_back();
    tasks[entry->second].push_back(&step);
  }
  run_in_parallel(tasks.size(), [&](std::size_t task) {
    for (Step* step : tasks[task]) {
      step->variant = &step->kernel->variant(step->facts, step->config.grid);
      core::check_shared_memory(step->kernel->device().properties(), step->variant->code(),
                                step->config);
    }
  });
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
      if (!kernel) kernel = adopt(code, program_for(planned, recording.nodes()));
      step.kernel = {kernel, &kernel->with(requested_for(planned, recording.nodes()))};
      step.config = {launch->grid, launch->block, static_cast<std::int64_t>(launch->shared_bytes)};
      step.arguments = launch->arguments;
      step.facts = code.variant.specialization;
      add_texture_facts(step.arguments, step.facts);
    } else if (node.kernel) {
      step.kernel = Access::shared_state(*node.kernel);
      step.config = node.config;
      step.arguments = layout.arguments_of(node);
      step.facts = facts_of(node, layout);
    }
    step.persisting = find_persisting(step, recording.nodes(), layout);
  }
  load_code(steps);
  return steps;
}

}  // namespace lanewise::graph
