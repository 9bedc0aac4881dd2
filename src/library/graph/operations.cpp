#include "graph/operations.h"

#include <fmt/format.h>

#include <algorithm>

#include "core/numbers.h"
#include "core/program_state.h"
#include "graph/ask_compiler.h"
#include "graph/visit_parts.h"

namespace lanewise::graph {
namespace {

using core::Access;
using core::start_of;

const char* name_of(protocol::FusionForm form) {
  constexpr std::array names{"same thread", "same block", "producer into consumer",
                             "consumer into producer", "side by side"};
  return names.at(static_cast<std::size_t>(form));
}

AccessPattern combine(AccessPattern so_far, AccessPattern next, bool is_first) {
  return is_first || so_far == next ? next : AccessPattern::mixed;
}

class NodeDescriber {
 public:
  NodeDescriber(const Recording& recording, const Bindings& bindings, const Layout& layout)
      : recording_(recording), bindings_(bindings), layout_(layout) {}

  Operation describe(std::uint32_t index, const protocol::NodeAnalysis& analysis) const {
    const Node& node = recording_.nodes()[index];
    if (node.product) {
      return {.type = node.type,
              .name = node.name(),
              .arguments = matmul_arguments(node),
              .kind = OperationKind::matrix_product,
              .pattern = AccessPattern::tiled};
    }
    return {.type = node.type,
            .name = node.name(),
            .kernel = node.kernel,
            .config = node.config,
            .arguments = node.kernel ? launch_arguments(index, analysis) : transfer_arguments(node),
            .kind = analysis.kind,
            .pattern = analysis.pattern};
  }

 private:
  // Labels belong to the buffers that the graph was given, and pass to their replacements.
  OperationArgument describe(std::string name, const Use& use) const {
    const AnyBuffer& given = recording_.initial().buffers[use.index];
    OperationArgument argument{.name = std::move(name),
                               .buffer = bindings_.buffers[use.index],
                               .dimensions = {static_cast<std::int64_t>(given.size())}};
    const Label* label = recording_.label_of(given);
    if (!label) {
      argument.value = graph::name_of(recording_, layout_, layout_.address_of(use).allocation);
      return argument;
    }
    const std::size_t offset = start_of(given) - start_of(label->buffer);
    argument.value = offset == 0 ? label->name : fmt::format("{} + {} bytes", label->name, offset);
    if (given.size_bytes() == label->buffer.size_bytes() && !label->dimensions.empty()) {
      argument.dimensions = label->dimensions;
    }
    return argument;
  }

  std::vector<OperationArgument> transfer_arguments(const Node& node) const {
    std::vector<OperationArgument> arguments;
    for (const Use& use : node.uses) {
      auto& argument = arguments.emplace_back(describe(use.may_write ? "to" : "from", use));
      (use.may_write ? argument.bytes_written : argument.bytes_read) = argument.buffer.size_bytes();
      argument.pattern = AccessPattern::coalesced;
    }
    return arguments;
  }

  std::vector<OperationArgument> matmul_arguments(const Node& node) const {
    std::vector<OperationArgument> arguments;
    for (const Use& use : node.uses) {
      auto& argument = arguments.emplace_back(describe(node.product->name_of(use.place), use));
      const auto bytes = static_cast<std::int64_t>(argument.buffer.size_bytes());
      argument.bytes_read = !use.may_write || node.product->beta != 0 ? bytes : 0;
      argument.bytes_written = use.may_write ? bytes : 0;
      argument.pattern = AccessPattern::tiled;
    }
    if (node.product->is_restated) std::swap(arguments[matmul::a], arguments[matmul::b]);
    return arguments;
  }

  std::vector<OperationArgument> launch_arguments(std::uint32_t index,
                                                  const protocol::NodeAnalysis& analysis) const {
    const Node& node = recording_.nodes()[index];
    std::vector<OperationArgument> arguments;
    std::map<std::size_t, std::size_t> by_place;
    const auto add_part = [&](const Part& part) {
      by_place[part.place] = arguments.size();
      arguments.push_back({part.name, value_of(node, part)});
    };
    visit_parts(node.kernel->signature(), add_part, node.handles());
    const bool has_ir =
        std::holds_alternative<protocol::LaunchNode>(layout_.description().nodes[index]);
    for (const Use& use : node.uses) {
      OperationArgument& argument = arguments[by_place.at(use.place)];
      argument = describe(argument.name, use);
      if (has_ir) continue;
      argument.bytes_read = argument.buffer.size_bytes();
      argument.bytes_written = use.may_write ? argument.bytes_read : 0;
    }
    for (const protocol::PointerUse& use : analysis.pointers) {
      OperationArgument& argument = use.variable.empty()
                                        ? arguments[by_place.at(use.place)]
                                        : arguments.emplace_back(variable(node, use.variable));
      argument.bytes_read = use.read.size();
      argument.bytes_written = use.written.size();
      argument.pattern = use.pattern;
    }
    return arguments;
  }

  std::string value_of(const Node& node, const Part& part) const {
    const auto changing = node.run_time.find(part.place);
    const bool is_constant = changing == node.run_time.end();
    if (part.type.kind == Type::Kind::pointer) return is_constant ? "nullptr" : "an address";
    if (!core::is_number(part.type)) return "{...}";
    const char* bytes =
        is_constant ? &node.bytes[part.place] : bindings_.values[changing->second.value].data();
    return core::format_number(reinterpret_cast<const std::byte*>(bytes), part.type);
  }

  static OperationArgument variable(const Node& node, const std::string& symbol) {
    const core::KernelState& kernel = Access::state(*node.kernel);
    const auto& info =
        *std::ranges::find(kernel.parsed().variables, symbol, &protocol::VariableInfo::symbol);
    OperationArgument argument{.name = info.name.empty() ? symbol : info.name,
                               .buffer = kernel.program().storage(symbol)};
    argument.value = argument.name;
    for (const Type* type = &info.type;
         type->kind == Type::Kind::array && type->element[0].size > 0; type = &type->element[0]) {
      argument.dimensions.push_back(type->size / type->element[0].size);
    }
    return argument;
  }

  const Recording& recording_;
  const Bindings& bindings_;
  const Layout& layout_;
};

// The span of some ranges within one region.
std::int64_t span_in(std::uint32_t region, std::span<const protocol::ByteRange> ranges) {
  std::int64_t begin = INT64_MAX;
  std::int64_t end = 0;
  for (const protocol::ByteRange& range : ranges) {
    if (range.allocation != region) continue;
    begin = std::min(begin, range.begin);
    end = std::max(end, range.end);
  }
  return std::max<std::int64_t>(end - begin, 0);
}

// The buffers of a step's nodes, each once, but for those that it no longer touches.
std::vector<OperationArgument> fused_arguments(
    const Step& step, std::span<const Operation> nodes,
    const std::map<std::uintptr_t, std::uint32_t>& regions) {
  std::vector<OperationArgument> arguments;
  std::map<std::uint32_t, std::size_t> by_region;
  for (const std::uint32_t node : step.plan.nodes) {
    for (OperationArgument argument : nodes[node].arguments) {
      if (argument.bytes_read == 0 && argument.bytes_written == 0) continue;
      const std::uint32_t region = regions.at(start_of(argument.buffer));
      argument.name = argument.value;
      argument.bytes_read = span_in(region, step.plan.footprint.reads);
      argument.bytes_written = span_in(region, step.plan.footprint.writes);
      if (argument.bytes_read == 0 && argument.bytes_written == 0) continue;
      const auto [entry, is_new] = by_region.try_emplace(region, arguments.size());
      if (is_new) arguments.push_back(argument);
      AccessPattern& pattern = arguments[entry->second].pattern;
      pattern = combine(pattern, argument.pattern, is_new);
    }
  }
  return arguments;
}

}  // namespace

std::string name_of(const Recording& recording, const Layout& layout, std::uint32_t region) {
  const Label* label = recording.label_of(layout.buffer_of(region));
  if (label) return label->name;
  const core::Allocation* allocation = Access::allocation(layout.buffer_of(region));
  for (const Node& node : recording.nodes()) {
    if (!allocation->is_variable) break;
    if (!node.kernel) continue;
    const core::KernelState& kernel = Access::state(*node.kernel);
    for (const protocol::VariableInfo& variable : kernel.parsed().variables) {
      if (Access::allocation(kernel.program().storage(variable.symbol)) != allocation) continue;
      return variable.name.empty() ? variable.symbol : variable.name;
    }
  }
  return fmt::format("buffer {}", region + 1);
}

std::vector<Operation> describe_nodes(const Recording& recording, const Bindings& bindings,
                                      const Layout& layout) {
  const NodeDescriber describer(recording, bindings, layout);
  std::vector<Operation> operations;
  std::vector<protocol::Footprint> footprints;
  for (protocol::NodeAnalysis& analysis : analyse(recording, layout)) {
    operations.push_back(describer.describe(operations.size(), analysis));
    footprints.push_back(std::move(analysis.footprint));
  }
  auto operation = operations.begin();
  for (const auto& earlier : protocol::find_dependencies(footprints)) {
    operation++->dependencies.assign(earlier.begin(), earlier.end());
  }
  return operations;
}

std::vector<Operation> describe_steps(const Recording& recording, const Bindings& bindings,
                                      const Schedule& schedule) {
  const std::vector<Operation> nodes = describe_nodes(recording, bindings, schedule.layout());
  const auto regions = schedule.layout().regions_by_address(bindings.buffers);
  std::vector<Operation> operations;
  for (const Step& step : schedule.steps()) {
    Operation& operation = operations.emplace_back(nodes[step.plan.nodes.front()]);
    operation.config = step.config;
    operation.dependencies.assign(step.after.begin(), step.after.end());
    operation.originals.assign(step.plan.nodes.begin(), step.plan.nodes.end());
    for (const auto form : step.plan.forms) operation.forms.emplace_back(name_of(form));
    operation.bytes_saved = step.plan.bytes_saved;
    if (step.variant) {
      operation.type = Operation::Type::launch;
      operation.code = step.variant->code().info;
    }
    if (step.algorithm) operation.matmul = step.algorithm->plan(*step.node->product);
    if (!operation.is_fused()) continue;
    operation.name = step.name();
    operation.kernel.reset();
    operation.arguments = fused_arguments(step, nodes, regions);
    operation.kind = OperationKind::fused;
    for (const OperationArgument& argument : operation.arguments) {
      operation.pattern =
          combine(operation.pattern, argument.pattern, &argument == operation.arguments.data());
    }
  }
  return operations;
}

}  // namespace lanewise::graph
