#include "graph/schedule.h"

#include <algorithm>

#include "core/program_state.h"
#include "core/submit.h"
#include "graph/write_commands.h"

namespace lanewise::graph {

using core::Access;

Schedule::Schedule(const Recording& recording, const Bindings& bindings, Planning planning,
                   KeptScratch& kept)
    : recording_(recording),
      layout_(recording, bindings.buffers),
      plan_(plan_steps(recording, layout_, planning)),
      steps_(build_steps(recording, layout_, plan_)),
      scratch_(recording.device(), layout_, plan_.allocations, steps_, kept) {
  order_steps(bindings);
  find_region_uses();
  find_constant_users();
  if (const auto reason = update(bindings)) throw InternalError("in a new graph, " + *reason);
}

void Schedule::order_steps(const Bindings& bindings) {
  const auto regions = layout_.regions_by_address(bindings.buffers);
  std::vector<protocol::Footprint> footprints;
  footprints.reserve(steps_.size());
  for (Step& step : steps_) {
    if (step.plan.sweep)
      step.sweep = std::make_shared<protocol::Sweep>(scratch_.with_sharing(*step.plan.sweep));
    auto& footprint = footprints.emplace_back(scratch_.with_sharing(step.plan.footprint));
    if (!step.variant || footprint.reads_anywhere) continue;
    // The launch copies all of each __constant__ variable, to where its binary's other launches
    // read.
    for (const backend::ConstantCopy& constant : step.variant->code().constants) {
      const AnyBuffer variable = step.kernel->program().storage(constant.symbol);
      footprint.reads.emplace_back(regions.at(core::start_of(variable)), 0, variable.size_bytes());
    }
  }
  auto dependencies = protocol::find_dependencies(footprints);
  for (std::size_t i = 0; i < steps_.size(); ++i) steps_[i].after = std::move(dependencies[i]);
}

void Schedule::find_constant_users() {
  constant_users_.clear();
  for (const Step& step : steps_) {
    if (step.variant && !step.variant->code().constants.empty()) {
      constant_users_.insert(step.variant);
    }
  }
}

void Schedule::find_region_uses() {
  const auto& regions = layout_.description().allocations;
  const auto add = [&](const protocol::ByteRange& range, bool is_written) {
    Layout::RegionUse& use = region_uses_[range.allocation];
    use = {std::min(use.begin, range.begin), std::max(use.end, range.end),
           use.is_written || is_written};
  };
  region_uses_.resize(regions.size());
  bool reads_anywhere = false;
  bool writes_anywhere = false;
  for (const Step& step : steps_) {
    const protocol::Footprint& footprint = step.plan.footprint;
    reads_anywhere |= footprint.reads_anywhere;
    writes_anywhere |= footprint.writes_anywhere;
    for (const auto& range : footprint.reads) add(range, false);
    for (const auto& range : footprint.writes) add(range, true);
  }
  // What the nodes were given counts even if fusion dropped its accesses: they would matter if it
  // overlapped.
  for (const Node& node : recording_.nodes()) {
    for (const Use& use : node.uses) add(layout_.range_of(use), false);
  }
  for (std::uint32_t region = 0; region < regions.size(); ++region) {
    const bool is_written = writes_anywhere || regions[region].is_scratch;
    if (is_written || reads_anywhere) add({region, 0, regions[region].bytes}, is_written);
  }
}

void Schedule::find_written_variables(const Bindings& bindings) {
  written_variables_.clear();
  for (const Node& node : recording_.nodes()) {
    for (const Use& use : node.uses) {
      core::Allocation* allocation = Access::allocation(bindings.buffers[use.index]);
      if (use.may_write && allocation->is_variable) written_variables_.insert(allocation);
    }
  }
}

// By the very addresses, as on a stream, so that a product has the same bits in both.
void Schedule::choose_algorithms() {
  for (Step& step : steps_) {
    if (!step.node->product) continue;
    std::vector<void*> addresses;
    for (const auto [region, offset] : step.addresses(layout_)) {
      addresses.push_back(reinterpret_cast<void*>(bases_[region] + offset));
    }
    step.algorithm = matmul::Algorithm::find(recording_.device(), *step.node->product, addresses);
  }
}

std::optional<std::string> Schedule::update(const Bindings& bindings) {
  auto located = layout_.locate(bindings.buffers, region_uses_);
  if (auto* reason = std::get_if<std::string>(&located)) return std::move(*reason);
  bases_ = std::get<Layout::Bases>(std::move(located));
  scratch_.relocate(bases_);
  find_written_variables(bindings);
  choose_algorithms();
  backend::Commands commands = commands_for(steps_, bases_, bindings);
  if (replay_) {
    replay_->update(std::move(commands));
  } else {
    replay_ = recording_.device().backend().create_replay(std::move(commands));
  }
  return std::nullopt;
}

backend::Commands Schedule::commands_for(std::span<const Step> steps, const Layout::Bases& bases,
                                         const Bindings& bindings) const {
  const auto changes_in_run = [&](const Step& step, const std::string& symbol) {
    return written_variables_.contains(Access::allocation(step.kernel->program().storage(symbol)));
  };
  return write_commands(steps, layout_, bases, bindings.values, changes_in_run);
}

void Schedule::replace_code(std::span<core::LoadedVariant* const> variants,
                            const Bindings& bindings) {
  for (std::size_t i = 0; i < steps_.size(); ++i) steps_[i].variant = variants[i];
  find_constant_users();
  replay_ = recording_.device().backend().create_replay(commands_for(steps_, bases_, bindings));
}

void Schedule::submit(core::StreamState& stream, std::string_view name) {
  for (core::LoadedVariant* variant : constant_users_) variant->refresh_constants(stream);
  observe::submit(
      stream, {observe::Kind::graph, name}, [&] { stream.queue->replay(*replay_); }, replay_.get());
  for (core::Allocation* variable : written_variables_) ++variable->host_writes;
}

}  // namespace lanewise::graph
