#include "raw/graph.h"

#include <fmt/format.h>

#include <algorithm>
#include <iomanip>
#include <queue>
#include <sstream>
#include <unordered_map>
#include <unordered_set>

#include "raw/function.h"

namespace lanewise::raw {
namespace {

struct Living {
  std::mutex mutex;
  std::unordered_set<const Graph*> graphs;
  std::unordered_set<const void*> nodes;
  std::uint64_t nodes_made = 0;
};

Living& living() {
  static auto& instance = *new Living;
  return instance;
}

Work clone_work(Work work) {
  if (auto* child = std::get_if<ChildGraph>(&work)) child->graph = child->graph->clone();
  if (auto* conditional = std::get_if<Conditional>(&work)) {
    for (std::shared_ptr<Graph>& body : conditional->bodies) body = body->clone();
  }
  return work;
}

std::string label_of(const Work& work) {
  if (const auto* launch = std::get_if<KernelLaunch>(&work))
    return launch->function->signature().name;
  if (const auto* library = std::get_if<LibraryWork>(&work)) return library->command.call->name;
  constexpr std::array<const char*, std::variant_size_v<Work>> kinds{
      "empty",  "",     "copy",     "fill", "host function", "graph",
      "record", "wait", "allocate", "free", "conditional",   ""};
  return kinds.at(work.index());
}

}  // namespace

Graph::Graph() {
  const std::scoped_lock lock(living().mutex);
  living().graphs.insert(this);
}

Graph::~Graph() {
  const std::scoped_lock lock(living().mutex);
  living().graphs.erase(this);
  for (const auto& node : nodes_) living().nodes.erase(node.get());
}

Graph& Graph::at(const void* handle) {
  const std::scoped_lock lock(living().mutex);
  require(living().graphs.contains(static_cast<const Graph*>(handle)));
  return *static_cast<Graph*>(const_cast<void*>(handle));
}

Node& Graph::node_at(const void* handle) {
  const std::scoped_lock lock(living().mutex);
  require(living().nodes.contains(handle));
  return *static_cast<Node*>(const_cast<void*>(handle));
}

std::shared_ptr<Graph> Graph::clone() const {
  auto copy = std::make_shared<Graph>();
  copy->conditions_ = conditions_;
  std::unordered_map<const Node*, Node*> clones;
  for (const auto& node : nodes_)
    clones[node.get()] = &copy->insert(clone_work(node->work), node->id);
  for (const auto& node : nodes_) {
    Node* twin = clones.at(node.get());
    twin->description = node->description;
    for (const Node* earlier : node->after) twin->after.push_back(clones.at(earlier));
  }
  return copy;
}

Node& Graph::insert(Work work, std::uint64_t original) {
  const std::scoped_lock lock(living().mutex);
  nodes_.push_back(std::make_unique<Node>(*this, ++living().nodes_made, original, std::move(work)));
  living().nodes.insert(nodes_.back().get());
  return *nodes_.back();
}

Node& Graph::add(Work work, std::span<Node* const> after) {
  for (const Node* earlier : after) require(&earlier->graph == this);
  require(std::unordered_set(after.begin(), after.end()).size() == after.size());
  Node& node = insert(std::move(work), 0);
  node.after.assign(after.begin(), after.end());
  return node;
}

void Graph::remove(Node& node) {
  for (const auto& other : nodes_) std::erase(other->after, &node);
  {
    const std::scoped_lock lock(living().mutex);
    living().nodes.erase(&node);
  }
  std::erase_if(nodes_, [&](const auto& each) { return each.get() == &node; });
}

void Graph::add_edge(Node& from, Node& to) {
  require(&from.graph == this && &to.graph == this && &from != &to &&
          std::ranges::count(to.after, &from) == 0);
  to.after.push_back(&from);
}

void Graph::remove_edge(Node& from, Node& to) {
  require(&to.graph == this && std::erase(to.after, &from) != 0);
}

// Among the nodes that are ready, the oldest goes first, so a capture runs as it was written.
std::vector<Node*> Graph::in_order() const {
  std::unordered_map<const Node*, std::vector<Node*>> waiters;
  std::unordered_map<const Node*, std::size_t> unfinished;
  const auto is_newer = [](const Node* a, const Node* b) { return a->id > b->id; };
  std::priority_queue<Node*, std::vector<Node*>, decltype(is_newer)> ready;
  for (const auto& node : nodes_) {
    for (const Node* earlier : node->after) waiters[earlier].push_back(node.get());
    unfinished[node.get()] = node->after.size();
    if (node->after.empty()) ready.push(node.get());
  }
  std::vector<Node*> order;
  while (!ready.empty()) {
    order.push_back(ready.top());
    ready.pop();
    for (Node* waiter : waiters[order.back()]) {
      if (--unfinished[waiter] == 0) ready.push(waiter);
    }
  }
  require(order.size() == nodes_.size());
  return order;
}

const Condition& Graph::add_condition(Device& device, std::optional<unsigned> initial) {
  auto word = std::make_shared<Block>(device, sizeof(unsigned), Memory::pinned);
  *static_cast<unsigned*>(word->address()) = initial.value_or(0);
  return conditions_.emplace_back(std::move(word), initial);
}

Condition Graph::condition_at(const void* handle) {
  const std::scoped_lock lock(living().mutex);
  for (const Graph* graph : living().graphs) {
    for (const Condition& condition : graph->conditions_) {
      if (condition.word->address() == handle) return condition;
    }
  }
  throw Refusal{Status::invalid_value};
}

std::string Graph::to_dot() const {
  std::ostringstream text;
  text << "digraph {\n";
  for (const auto& node : nodes_) {
    text << "  n" << node->id << " [label=" << std::quoted(label_of(node->work)) << "];\n";
    for (const Node* earlier : node->after)
      text << "  n" << earlier->id << " -> n" << node->id << ";\n";
  }
  text << "}\n";
  return text.str();
}

}  // namespace lanewise::raw
