// Graphs, their edges, their executables and stream capture.

#include "runtime/graphs.h"

#include "raw/capture.h"
#include "support/files.h"

using namespace lanewise;
using namespace lanewise::runtime;
using raw::Capture;
using raw::Graph;
using raw::Node;

namespace {

// Those that the program must destroy, unlike a child graph.
using OwnGraphs = Handles<Graph, Status::invalid_value>;

raw::CaptureMode mode_of(cudaStreamCaptureMode mode) {
  require(mode <= cudaStreamCaptureModeRelaxed);
  return static_cast<raw::CaptureMode>(mode);
}

// Without a place for them, this only counts the nodes.
void list(const std::vector<const Node*>& nodes, cudaGraphNode_t* to, cudaGraphEdgeData* edges,
          size_t* count) {
  const size_t room = to ? at(count) : 0;
  for (size_t i = 0; i < room; ++i) {
    to[i] = i < nodes.size() ? handle_of(nodes[i]) : nullptr;
    if (edges) edges[i] = {};
  }
  at(count) = to ? std::min(room, nodes.size()) : nodes.size();
}

std::vector<const Node*> nodes_where(const Graph& graph, const auto& condition) {
  std::vector<const Node*> nodes;
  for (const auto& node : graph.nodes()) {
    if (condition(*node)) nodes.push_back(node.get());
  }
  return nodes;
}

cudaError_t edit_edges(void (Graph::*edit)(Node&, Node&), cudaGraph_t graph,
                       const cudaGraphNode_t* from, const cudaGraphNode_t* to, size_t count) {
  return call([&] {
    const std::vector<Node*> starts = nodes_at(from, count);
    const std::vector<Node*> ends = nodes_at(to, count);
    for (size_t i = 0; i < count; ++i) (graph_at(graph).*edit)(*starts[i], *ends[i]);
  });
}

}  // namespace

cudaError_t cudaStreamBeginCapture(cudaStream_t stream, cudaStreamCaptureMode mode) {
  return call(
      [&] { Capture::begin(stream_at(stream), mode_of(mode), std::make_shared<Graph>(), {}); });
}

cudaError_t cudaStreamBeginCaptureToGraph(cudaStream_t stream, cudaGraph_t graph,
                                          const cudaGraphNode_t* after, const cudaGraphEdgeData*,
                                          size_t count, cudaStreamCaptureMode mode) {
  return call([&] {
    Capture::begin(stream_at(stream), mode_of(mode), graph_at(graph).shared_from_this(),
                   nodes_at(after, count));
  });
}

cudaError_t cudaStreamEndCapture(cudaStream_t stream, cudaGraph_t* graph) {
  return call([&] {
    if (graph) *graph = nullptr;
    const std::shared_ptr<Graph> captured = Capture::end(stream_at(stream));
    if (captured.use_count() == 1 && graph) OwnGraphs::add<cudaGraph_t>(captured);
    if (graph) *graph = handle_of(*captured);
  });
}

cudaError_t cudaStreamGetCaptureInfo(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                     unsigned long long* id, cudaGraph_t* graph,
                                     const cudaGraphNode_t** after, const cudaGraphEdgeData** edges,
                                     size_t* count) {
  return call([&] {
    const std::optional<Capture::View> capture = Capture::of(stream_at(stream));
    at(status) = !capture              ? cudaStreamCaptureStatusNone
                 : capture->is_spoiled ? cudaStreamCaptureStatusInvalidated
                                       : cudaStreamCaptureStatusActive;
    if (!capture) return;
    if (id) *id = capture->id;
    if (graph) *graph = handle_of(*capture->graph);
    if (after) *after = reinterpret_cast<const cudaGraphNode_t*>(capture->last_nodes.data());
    if (count) *count = capture->last_nodes.size();
    static thread_local std::vector<cudaGraphEdgeData> plain_edges;
    plain_edges.resize(capture->last_nodes.size());
    if (edges) *edges = plain_edges.data();
  });
}

cudaError_t cudaStreamIsCapturing(cudaStream_t stream, cudaStreamCaptureStatus* status) {
  return cudaStreamGetCaptureInfo(stream, status);
}

cudaError_t cudaStreamUpdateCaptureDependencies(cudaStream_t stream, cudaGraphNode_t* after,
                                                const cudaGraphEdgeData*, size_t count,
                                                unsigned flags) {
  return call([&] {
    require(flags <= cudaStreamSetCaptureDependencies);
    Capture::set_last_nodes(stream_at(stream), nodes_at(after, count),
                            flags == cudaStreamAddCaptureDependencies);
  });
}

cudaError_t cudaThreadExchangeStreamCaptureMode(cudaStreamCaptureMode* mode) {
  return call([&] {
    *mode = static_cast<cudaStreamCaptureMode>(Capture::exchange_mode(mode_of(at(mode))));
  });
}

cudaError_t cudaGraphCreate(cudaGraph_t* graph, unsigned flags) {
  return call([&] {
    require(graph && flags == 0);
    *graph = OwnGraphs::add<cudaGraph_t>(std::make_shared<Graph>());
  });
}

cudaError_t cudaGraphClone(cudaGraph_t* clone, cudaGraph_t graph) {
  return call([&] {
    require(clone != nullptr);
    *clone = OwnGraphs::add<cudaGraph_t>(graph_at(graph).clone());
  });
}

cudaError_t cudaGraphDestroy(cudaGraph_t graph) {
  return call([&] { OwnGraphs::take(graph); });
}

cudaError_t cudaGraphDebugDotPrint(cudaGraph_t graph, const char* path, unsigned /*flags*/) {
  return call([&] { write_text(&at(path), graph_at(graph).to_dot()); });
}

cudaError_t cudaGraphConditionalHandleCreate(cudaGraphConditionalHandle* handle, cudaGraph_t graph,
                                             unsigned initial, unsigned flags) {
  return call([&] {
    require(handle && flags <= cudaGraphCondAssignDefault);
    const raw::Condition& condition = graph_at(graph).add_condition(
        current_device(), flags ? std::optional(initial) : std::nullopt);
    *handle = reinterpret_cast<cudaGraphConditionalHandle>(condition.word->address());
  });
}

cudaError_t cudaGraphDestroyNode(cudaGraphNode_t node) {
  return call([&] { node_at(node).graph.remove(node_at(node)); });
}

cudaError_t cudaGraphAddDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                     const cudaGraphNode_t* to, const cudaGraphEdgeData*,
                                     size_t count) {
  return edit_edges(&Graph::add_edge, graph, from, to, count);
}

cudaError_t cudaGraphRemoveDependencies(cudaGraph_t graph, const cudaGraphNode_t* from,
                                        const cudaGraphNode_t* to, const cudaGraphEdgeData*,
                                        size_t count) {
  return edit_edges(&Graph::remove_edge, graph, from, to, count);
}

cudaError_t cudaGraphGetNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return call([&] {
    list(nodes_where(graph_at(graph), [](const Node&) { return true; }), nodes, nullptr, count);
  });
}

cudaError_t cudaGraphGetRootNodes(cudaGraph_t graph, cudaGraphNode_t* nodes, size_t* count) {
  return call([&] {
    const auto is_root = [](const Node& node) { return node.after.empty(); };
    list(nodes_where(graph_at(graph), is_root), nodes, nullptr, count);
  });
}

cudaError_t cudaGraphGetEdges(cudaGraph_t graph, cudaGraphNode_t* from, cudaGraphNode_t* to,
                              cudaGraphEdgeData* edges, size_t* count) {
  return call([&] {
    require((from == nullptr) == (to == nullptr));
    std::vector<const Node*> starts;
    std::vector<const Node*> ends;
    for (const auto& node : graph_at(graph).nodes()) {
      starts.insert(starts.end(), node->after.begin(), node->after.end());
      ends.resize(starts.size(), node.get());
    }
    size_t room = at(count);
    list(starts, from, edges, &room);
    list(ends, to, edges, count);
  });
}

cudaError_t cudaGraphNodeGetDependencies(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                         cudaGraphEdgeData* edges, size_t* count) {
  return call([&] {
    const std::vector<Node*>& after = node_at(node).after;
    list({after.begin(), after.end()}, nodes, edges, count);
  });
}

cudaError_t cudaGraphNodeGetDependentNodes(cudaGraphNode_t node, cudaGraphNode_t* nodes,
                                           cudaGraphEdgeData* edges, size_t* count) {
  return call([&] {
    const Node& earlier = node_at(node);
    const auto waits = [&](const Node& each) {
      return std::ranges::count(each.after, &earlier) != 0;
    };
    list(nodes_where(earlier.graph, waits), nodes, edges, count);
  });
}

cudaError_t cudaGraphNodeFindInClone(cudaGraphNode_t* node, cudaGraphNode_t original,
                                     cudaGraph_t clone) {
  return call([&] {
    const auto found = nodes_where(graph_at(clone), [id = node_at(original).id](const Node& each) {
      return each.original == id;
    });
    require(!found.empty());
    at(node) = handle_of(found.front());
  });
}

cudaError_t cudaGraphInstantiate(cudaGraphExec_t* executable, cudaGraph_t graph,
                                 unsigned long long flags) {
  return call([&] {
    current_device();
    require(executable && flags < 2 * cudaGraphInstantiateFlagUseNodePriority);
    if (flags & cudaGraphInstantiateFlagDeviceLaunch) lack("a graph that kernels launch");
    *executable = Executables::add<cudaGraphExec_t>(std::make_shared<raw::Executable>(
        graph_at(graph), (flags & cudaGraphInstantiateFlagAutoFreeOnLaunch) != 0));
  });
}

cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          unsigned long long flags) {
  return cudaGraphInstantiate(executable, graph, flags);
}

cudaError_t cudaGraphExecUpdate(cudaGraphExec_t executable, cudaGraph_t graph,
                                cudaGraphExecUpdateResultInfo* result) {
  return call([&] {
    at(result) = {cudaGraphExecUpdateError};
    const auto [difference, culprit] = Executables::at(executable)->update(graph_at(graph));
    *result = {static_cast<cudaGraphExecUpdateResult>(difference), handle_of(culprit)};
    if (result->result != cudaGraphExecUpdateSuccess) refuse(cudaErrorGraphExecUpdateFailure);
  });
}

cudaError_t cudaGraphNodeSetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node,
                                    unsigned is_enabled) {
  return call([&] { Executables::at(executable)->set_enabled(node_at(node), is_enabled != 0); });
}

cudaError_t cudaGraphNodeGetEnabled(cudaGraphExec_t executable, cudaGraphNode_t node,
                                    unsigned* is_enabled) {
  return call(
      [&] { at(is_enabled) = Executables::at(executable)->node_for(node_at(node)).is_enabled; });
}

// Instantiating it has done the work.
cudaError_t cudaGraphUpload(cudaGraphExec_t executable, cudaStream_t stream) {
  return call([&] {
    Executables::at(executable);
    stream_at(stream);
  });
}

cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t stream) {
  return call([&] { Executables::at(executable)->launch(stream_at(stream)); });
}

cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) {
  return call([&] { Executables::take(executable); });
}
