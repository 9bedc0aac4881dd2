#include "cuda/run/replay.h"

#include <algorithm>
#include <set>

#include "cuda/run/library_call.h"
#include "cuda/run/module.h"
#include "cuda/run/textures.h"

namespace lanewise::cuda {
namespace {

using backend::Command;
using backend::CopyCommand;
using backend::FillCommand;
using backend::LaunchCommand;
using backend::LibraryCommand;
using backend::ProductCommand;

GraphHandle graph_of(const LibraryCommand& command) {
  return static_cast<const CapturedCall&>(*command.call).graph();
}

const Function& function_of(const LaunchCommand& launch) {
  return static_cast<const Function&>(*launch.code);
}

const Function* parent_in(const Command& command) {
  const auto* launch = std::get_if<LaunchCommand>(&command.work);
  return launch && function_of(*launch).children ? &function_of(*launch) : nullptr;
}

// The driver's description of a launch. It points into the command.
class KernelDescription {
 public:
  KernelDescription(const LaunchCommand& launch, void* counter, const void* setup = nullptr)
      : parameters_(function_of(launch).parameter_count()),
        node_(function_of(launch).bind(launch.config, launch.arguments.data(), parameters_.data(),
                                       setup)),
        is_cooperative_(launch.config.cooperative) {
    const Function& function = function_of(launch);
    if (!function.hints()) return;
    hinted_.emplace(*function.hints(), node_, function.used_parameters(), is_cooperative_,
                    launch.persisting, counter);
  }

  const KernelNode* get() const { return hinted_ ? &hinted_->node : &node_; }
  std::vector<LaunchAttribute> attributes() const {
    if (hinted_) return hinted_->attributes;
    if (is_cooperative_) return {{NodeAttribute::cooperative, 1}};
    return {};
  }

 private:
  std::vector<const void*> parameters_;
  KernelNode node_;
  bool is_cooperative_;
  std::optional<Hints::Launch> hinted_;
};

}  // namespace

Replay::Replay(Context& context, backend::Commands commands)
    : backend::Replay(std::move(commands)), context_(context) {
  const Context::Scope scope(context_);
  build(*this->commands());
}

Replay::~Replay() {
  const Context::Scope scope(context_);
  destroy();
}

// The driver frees an executable graph once its launches have finished.
void Replay::destroy() {
  if (executable_) context_.api.graph_exec_destroy(std::exchange(executable_, nullptr));
  if (graph_) context_.api.graph_destroy(std::exchange(graph_, nullptr));
  nodes_.clear();
  launch_nodes_.clear();
  kernel_names_.clear();
}

// Nodes may run side by side, so each has its own.
void* Replay::counter_for(std::size_t node, const LaunchCommand& launch) {
  const Hints* hints = function_of(launch).hints();
  if (!hints || !hints->needs_counter()) return nullptr;
  return counters_.try_emplace(node, context_).first->second.address();
}

std::shared_ptr<OpaqueGraph> Replay::capture(std::size_t index, const ProductCommand& product) {
  return products_.try_emplace(index, context_).first->second.capture(product);
}

void Replay::build(const std::vector<Command>& commands) try {
  destroy();
  if (commands.empty()) return;
  const Driver& api = context_.api;
  const auto check = [&](Result result) { context_.check(result, "build a CUDA graph"); };
  check(api.graph_create(&graph_, 0));
  for (const Command& command : commands) {
    if (const Function* parent = parent_in(command)) nested_.reserve(*parent);
  }
  std::set<const std::string*> names;
  GraphFlags flags = GraphFlags::none;
  for (const Command& command : commands) {
    std::vector<NodeHandle> after(command.after.size());
    std::ranges::transform(command.after, after.begin(), [&](auto i) { return nodes_[i]; });
    NodeHandle node = nullptr;
    const auto add = [&](auto function, auto... description) {
      return function(&node, graph_, after.data(), after.size(), description...);
    };
    if (const auto* launch = std::get_if<LaunchCommand>(&command.work)) {
      const Function& function = function_of(*launch);
      std::optional<AlignedBytes> setup;
      if (function.children) setup = nested_.arguments(function, launch->arguments.data());
      const KernelDescription description(*launch, counter_for(nodes_.size(), *launch),
                                          setup ? setup->data() : nullptr);
      function.check_launch(add(api.graph_add_kernel, description.get()), launch->config);
      for (const auto& [which, value] : description.attributes()) {
        function.check_launch(api.graph_set_attribute(node, which, &value), launch->config);
        if (which == NodeAttribute::priority) flags = GraphFlags::use_node_priority;
      }
      launch_nodes_.push_back(node);
      if (setup) node = add_children(node, *function.children, *setup);
      if (names.insert(function.interned_name()).second)
        kernel_names_.push_back(function.interned_name());
    } else if (const auto* product = std::get_if<ProductCommand>(&command.work)) {
      check(add(api.graph_add_child, capture(nodes_.size(), *product).get()));
      const std::string* name = context_.intern("matmul");
      if (names.insert(name).second) kernel_names_.push_back(name);
    } else if (const auto* library = std::get_if<LibraryCommand>(&command.work)) {
      check(add(api.graph_add_child, graph_of(*library)));
      const std::string* name = context_.intern(library->call->name);
      if (names.insert(name).second) kernel_names_.push_back(name);
    } else if (const auto* copy = std::get_if<CopyCommand>(&command.work)) {
      const CopyNode description = describe_copy(*copy);
      check(add(api.graph_add_copy, &description, context_.handle()));
    } else {
      const FillNode description = describe_fill(std::get<FillCommand>(command.work));
      check(add(api.graph_add_fill, &description, context_.handle()));
    }
    nodes_.push_back(node);
  }
  check(api.graph_instantiate(&executable_, graph_, flags));
} catch (...) {
  destroy();
  throw;
}

NodeHandle Replay::add_children(NodeHandle parent, const Children& children,
                                const AlignedBytes& setup) {
  const LaunchCommand launch{&children.resident(), children.config(), setup};
  const KernelDescription description(launch, nullptr);
  NodeHandle node = nullptr;
  children.resident().check_launch(
      context_.api.graph_add_kernel(&node, graph_, &parent, 1, description.get()),
      children.config());
  return node;
}

// The driver refuses some changes, such as from device memory to pinned memory.
bool Replay::patch(const std::vector<Command>& commands) {
  if (!executable_ || commands.size() != nodes_.size()) return false;
  const Driver& api = context_.api;
  for (std::size_t i = 0; i < commands.size(); ++i) {
    const auto& work = commands[i].work;
    const Command& before = (*this->commands())[i];
    if (work.index() != before.work.index() || commands[i].after != before.after) return false;
    if (work == before.work) continue;
    if (parent_in(commands[i]) || parent_in(before)) return false;
    Result result = Result::success;
    if (const auto* launch = std::get_if<LaunchCommand>(&work)) {
      // A node's attributes cannot be patched.
      if (launch->persisting != std::get<LaunchCommand>(before.work).persisting) return false;
      const KernelDescription description(*launch, counter_for(i, *launch));
      result = api.graph_patch_kernel(executable_, nodes_[i], description.get());
    } else if (const auto* product = std::get_if<ProductCommand>(&work)) {
      result = api.graph_patch_child(executable_, nodes_[i], capture(i, *product).get());
    } else if (const auto* library = std::get_if<LibraryCommand>(&work)) {
      result = api.graph_patch_child(executable_, nodes_[i], graph_of(*library));
    } else if (const auto* copy = std::get_if<CopyCommand>(&work)) {
      const CopyNode description = describe_copy(*copy);
      result = api.graph_patch_copy(executable_, nodes_[i], &description, context_.handle());
    } else {
      const FillNode description = describe_fill(std::get<FillCommand>(work));
      result = api.graph_patch_fill(executable_, nodes_[i], &description, context_.handle());
    }
    if (result != Result::success) return false;
  }
  return true;
}

void Replay::update(backend::Commands commands) {
  const Context::Scope scope(context_);
  if (!patch(*commands)) build(*commands);
  backend::Replay::update(std::move(commands));
}

void Replay::describe(std::size_t launch, ExecutionPlan& plan) const {
  const Context::Scope scope(context_);
  const auto read = [&](NodeAttribute which, auto setting) {
    NodeAttributeValue value{};
    context_.check(context_.api.graph_get_attribute(launch_nodes_.at(launch), which, &value),
                   "inspect a CUDA graph");
    std::memcpy(static_cast<void*>(&setting), value.data(), sizeof setting);
    return setting;
  };
  LaunchHints& applied = plan.choices.hints;
  if (applied.priority) applied.priority = -read(NodeAttribute::priority, 0);
  if (applied.persist) {
    applied.persist_bytes =
        static_cast<int>(read(NodeAttribute::access_window, AccessWindow{}).bytes);
  }
}

void Replay::launch(StreamHandle stream, LaunchLog& log) const {
  if (!executable_) return;
  context_.check(context_.api.graph_launch(executable_, stream), "launch a CUDA graph");
  for (const std::string* name : kernel_names_) log.add(name);
}

}  // namespace lanewise::cuda
