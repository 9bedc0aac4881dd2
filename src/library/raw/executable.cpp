#include "raw/executable.h"

#include <algorithm>

#include "core/loaded_variant.h"
#include "core/submit.h"
#include "raw/function.h"
#include "window/settings.h"

namespace lanewise::raw {
namespace {

using backend::Command;
using backend::CopyCommand;
using backend::FillCommand;

// Null for work that is no command of a device. A copy within the host belongs to any.
const Device* device_of(const Work& work, const Device* current) {
  if (const auto* launch = std::get_if<KernelLaunch>(&work)) return &launch->function->device;
  if (const auto* library = std::get_if<LibraryWork>(&work)) {
    return library->command.call->fits_in_replay ? library->device : nullptr;
  }
  const auto* copy = std::get_if<CopyCommand>(&work);
  const auto* fill = std::get_if<FillCommand>(&work);
  if (!copy && !fill) return nullptr;
  if (current) return current;
  std::optional<Place> place = locate(copy ? copy->to : fill->to);
  if (copy && (!place || place->memory != Memory::device)) place = locate(copy->from);
  return &Device::at(place ? place->ordinal : 0);
}

// The commands of neighbouring nodes, with the edges among them.
class Stretch {
 public:
  const Device* device = nullptr;
  std::vector<Command> commands;
  std::vector<window::Entry> entries;
  bool can_fuse = true;

  void add(const Node& node) {
    std::vector<std::uint32_t>& last = last_[&node];
    for (const Node* earlier : node.after) {
      const auto found = last_.find(earlier);
      if (found != last_.end()) last.insert(last.end(), found->second.begin(), found->second.end());
    }
    std::ranges::sort(last);
    last.erase(std::ranges::unique(last).begin(), last.end());
    if (!node.is_enabled) return;
    const auto append = [&](auto work) {
      commands.push_back({std::move(work), last});
      last = {static_cast<std::uint32_t>(commands.size() - 1)};
    };
    if (const auto* launch = std::get_if<KernelLaunch>(&node.work)) {
      core::LoadedVariant& variant =
          launch->function->variant(launch->config, launch->arguments.data());
      add_entry(window::Entry::Launch{&launch->function->outline(), &variant, launch->config},
                launch->arguments.data());
      can_fuse &= !launch->function->outline().kernel->info().code.may_signal;
      for (const CopyCommand& refresh : variant.constant_copies()) append(refresh);
      std::ranges::copy(launch->arguments, packed_.begin());
      append(backend::LaunchCommand{.code = &variant.code(),
                                    .config = launch->config,
                                    .arguments = AlignedBytes(variant.complete(packed_.data())),
                                    .estimate = variant.estimate(launch->config, packed_.data())});
    } else if (const auto* copy = std::get_if<CopyCommand>(&node.work)) {
      note_write(copy->to, /*is_repeated=*/true);
      add_entry(*copy);
      append(*copy);
    } else if (const auto* fill = std::get_if<FillCommand>(&node.work)) {
      note_write(fill->to, /*is_repeated=*/true);
      add_entry(*fill);
      append(*fill);
    } else if (const auto* library = std::get_if<LibraryWork>(&node.work)) {
      can_fuse = false;
      append(library->command);
    }
  }

 private:
  void add_entry(const auto&... work) {
    can_fuse &= entries.emplace_back().describe(core::Access::state(device->handle), work...);
  }

  std::unordered_map<const Node*, std::vector<std::uint32_t>> last_;
  std::vector<std::byte> packed_ = std::vector<std::byte>(core::max_argument_bytes);
};

}  // namespace

Executable::Executable(const Graph& graph, bool frees_on_launch)
    : graph_(graph.clone()), frees_on_launch_(frees_on_launch) {
  for (const auto& node : graph_->nodes()) by_original_[node->original] = node.get();
  build();
}

const Node& Executable::node_for(const Node& original) const {
  require(by_original_.contains(original.id));
  return *by_original_.at(original.id);
}

void Executable::set(const Node& original, Work work) {
  const std::scoped_lock lock(mutex_);
  require(node_for(original).work.index() == work.index());
  by_original_.at(original.id)->work = std::move(work);
  is_outdated_ = true;
}

void Executable::set_enabled(const Node& original, bool is_enabled) {
  const std::scoped_lock lock(mutex_);
  require(device_of(node_for(original).work, nullptr) != nullptr);
  by_original_.at(original.id)->is_enabled = is_enabled;
  is_outdated_ = true;
}

// Nodes are paired by the order in which they were made.
std::pair<Executable::Difference, const Node*> Executable::update(const Graph& graph) {
  const std::scoped_lock lock(mutex_);
  const auto& ours = graph_->nodes();
  const auto& theirs = graph.nodes();
  if (ours.size() != theirs.size()) return {Difference::topology, nullptr};
  std::unordered_map<const Node*, const Node*> twins;
  for (std::size_t i = 0; i < ours.size(); ++i) twins[theirs[i].get()] = ours[i].get();
  for (const auto& node : theirs) {
    const Node& twin = *twins.at(node.get());
    if (!std::ranges::equal(twin.after, node->after, {}, {},
                            [&](const Node* earlier) { return twins.at(earlier); })) {
      return {Difference::topology, node.get()};
    }
    if (twin.work.index() != node->work.index()) return {Difference::node_type, node.get()};
  }
  const std::shared_ptr<Graph> copy = graph.clone();
  for (std::size_t i = 0; i < ours.size(); ++i) ours[i]->work = std::move(copy->nodes()[i]->work);
  is_outdated_ = true;
  return {Difference::none, nullptr};
}

// A replay that was made before is patched, which a GPU does far sooner than it makes one.
void Executable::build() {
  std::vector<Step> steps;
  Stretch stretch;
  const auto end_stretch = [&] {
    if (stretch.commands.empty()) return;
    auto commands = std::make_shared<const std::vector<Command>>(std::move(stretch.commands));
    Step step{.device = stretch.device};
    if (stretch.can_fuse && stretch.entries.size() > 1) {
      step.entries = std::move(stretch.entries);
      // New numbers become the plan's parameters.
      const bool is_as_before = steps.size() < steps_.size() &&
                                std::ranges::equal(step.entries, steps_[steps.size()].entries, {},
                                                   &window::Entry::key, &window::Entry::key);
      step.sequence =
          is_as_before ? steps_[steps.size()].sequence : std::make_shared<window::Sequence>();
    }
    if (steps.size() < steps_.size() && steps_[steps.size()].replay &&
        steps_[steps.size()].device == step.device) {
      step.replay = std::move(steps_[steps.size()].replay);
      step.replay->update(std::move(commands));
    } else {
      step.replay =
          core::Access::state(step.device->handle).backend().create_replay(std::move(commands));
    }
    steps.push_back(std::move(step));
    stretch = {};
  };
  for (const Node* node : graph_->in_order()) {
    const Device* device = device_of(node->work, stretch.device);
    if (device || std::holds_alternative<std::monostate>(node->work)) {
      if (device && stretch.device && device->handle != stretch.device->handle) end_stretch();
      if (device) stretch.device = device;
      stretch.add(*node);
      continue;
    }
    end_stretch();
    Step& step = steps.emplace_back(Step{.node = node});
    const auto add_graph = [&](const auto& graph) {
      step.graphs.push_back(std::make_unique<Executable>(*graph, frees_on_launch_));
    };
    if (const auto* child = std::get_if<ChildGraph>(&node->work)) add_graph(child->graph);
    if (const auto* conditional = std::get_if<Conditional>(&node->work)) {
      std::ranges::for_each(conditional->bodies, add_graph);
    }
  }
  end_stretch();
  steps_ = std::move(steps);
  is_outdated_ = false;
}

void Executable::launch(Stream& stream) {
  const std::scoped_lock lock(mutex_);
  if (stream.is_captured()) return stream.submit(ChildGraph{graph_->clone()});
  if (is_outdated_) build();
  core::StreamState& state = stream.begin_work();
  if (last_queue_ && last_queue_ != state.queue &&
      (stream.device.is_audited || !last_queue_->is_idle())) {
    observe::wait(state, last_queue_->record(false));
  }
  last_queue_ = state.queue;
  run(stream);
}

void Executable::replay(const Step& step, Stream& stream) {
  if (step.device->handle != stream.device.handle) lack("a graph with work for another GPU");
  const auto unfused = [&] {
    observe::submit(
        stream.state_, {observe::Kind::graph, "graph"},
        [&] { stream.state_.queue->replay(*step.replay); }, step.replay.get());
  };
  if (!step.sequence || !stream.may_fuse()) return unfused();
  step.sequence->expect(stream.state_.device, step.entries);
  step.sequence->submit(step.entries, stream.state_, std::cref(unfused));
}

void Executable::run(Stream& stream) {
  for (const auto& [word, initial] : graph_->conditions()) {
    if (initial) stream.run(FillCommand{word->address(), *initial, 4, 1, 4});
  }
  for (const Step& step : steps_) {
    if (step.replay) {
      replay(step, stream);
      continue;
    }
    const Work& work = step.node->work;
    if (const auto* conditional = std::get_if<Conditional>(&work)) {
      run(step, *conditional, stream);
    } else if (std::holds_alternative<ChildGraph>(work)) {
      step.graphs.front()->run(stream);
    } else if (const auto* record = std::get_if<RecordEvent>(&work)) {
      record->event->record(stream);
    } else if (const auto* wait = std::get_if<WaitForEvent>(&work)) {
      wait->event->hold_up(stream);
    } else if (const auto* allocation = std::get_if<Allocate>(&work)) {
      require(hand_out(allocation->block) || frees_on_launch_);
    } else {
      stream.submit(work);
    }
  }
}

// The host decides, so the launch waits for the kernel that sets the condition.
void Executable::run(const Step& step, const Conditional& conditional, Stream& stream) {
  const auto read = [&] {
    stream.drain();
    return *static_cast<const volatile unsigned*>(conditional.condition.word->address());
  };
  if (conditional.kind == Conditional::Kind::loop) {
    while (read() != 0) step.graphs.front()->run(stream);
    return;
  }
  const unsigned chosen = conditional.kind == Conditional::Kind::branch ? read() == 0 : read();
  if (chosen < step.graphs.size()) step.graphs[chosen]->run(stream);
}

}  // namespace lanewise::raw
