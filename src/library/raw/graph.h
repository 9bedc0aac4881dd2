#pragma once

#include <any>
#include <span>

#include "raw/work.h"

namespace lanewise::raw {

struct Node {
  Graph& graph;
  const std::uint64_t id;
  const std::uint64_t original;  // the node that this is a clone of, or 0
  Work work;
  std::vector<Node*> after;
  std::any description;  // the front's
  bool is_enabled = true;
};

// CUDA's graph: work whose order the program states as edges. One thread uses it at a time.
class LANEWISE_API Graph : public std::enable_shared_from_this<Graph> {
 public:
  Graph();
  ~Graph();
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;

  // These turn a program's handles back, and refuse one that is of nothing that still exists.
  static Graph& at(const void* handle);
  static Node& node_at(const void* handle);

  // Child graphs and the bodies of conditional nodes are cloned with it.
  std::shared_ptr<Graph> clone() const;

  const std::vector<std::unique_ptr<Node>>& nodes() const { return nodes_; }
  Node& add(Work work, std::span<Node* const> after);
  void remove(Node& node);
  void add_edge(Node& from, Node& to);
  void remove_edge(Node& from, Node& to);
  // Each after those that it waits for. Refuses a cycle.
  std::vector<Node*> in_order() const;

  // A handle is the address of its word, which kernels write.
  const Condition& add_condition(Device& device, std::optional<unsigned> initial);
  static Condition condition_at(const void* handle);
  const std::vector<Condition>& conditions() const { return conditions_; }

  std::string to_dot() const;

 private:
  Node& insert(Work work, std::uint64_t original);

  std::vector<std::unique_ptr<Node>> nodes_;
  std::vector<Condition> conditions_;
};

}  // namespace lanewise::raw
