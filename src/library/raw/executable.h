#pragma once

#include <unordered_map>

#include "raw/graph.h"
#include "raw/stream.h"
#include "window/sequence.h"

namespace lanewise::raw {

// A graph that is ready to run. Each stretch of its launches, copies and fills is one replay on the
// device. Its runs never overlap.
class LANEWISE_API Executable {
 public:
  // Why another graph cannot update it. Numbered as CUDA's.
  enum class Difference { none = 0, topology = 2, node_type = 3, parameters = 5 };

  Executable(const Graph& graph, bool frees_on_launch);

  // Its own version of a node of the graph that it was made of. A change holds for later runs.
  const Node& node_for(const Node& original) const;
  void set(const Node& original, Work work);
  void set_enabled(const Node& original, bool is_enabled);
  // Takes the work of all nodes, or else says which node of `graph` differs too much, if any does.
  std::pair<Difference, const Node*> update(const Graph& graph);

  void launch(Stream& stream);

 private:
  // A replay, or else a node that the host takes part in.
  struct Step {
    std::unique_ptr<backend::Replay> replay;
    const Device* device = nullptr;
    // The replay's work in order, unless some of it cannot be fused.
    std::vector<window::Entry> entries;
    std::shared_ptr<window::Sequence> sequence;
    const Node* node = nullptr;
    std::vector<std::unique_ptr<Executable>> graphs;
  };

  void build();
  void run(Stream& stream);
  static void replay(const Step& step, Stream& stream);
  void run(const Step& step, const Conditional& conditional, Stream& stream);

  const std::shared_ptr<Graph> graph_;
  const bool frees_on_launch_;
  std::unordered_map<std::uint64_t, Node*> by_original_;
  std::mutex mutex_;
  std::vector<Step> steps_;
  bool is_outdated_ = false;
  std::shared_ptr<backend::Queue> last_queue_;
};

}  // namespace lanewise::raw
