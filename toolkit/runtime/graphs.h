#pragma once

#include "raw/executable.h"
#include "runtime/call.h"

namespace lanewise::runtime {

using Executables = Handles<raw::Executable, Status::invalid_value>;

inline raw::Graph& graph_at(cudaGraph_t handle) { return raw::Graph::at(handle); }
inline raw::Node& node_at(cudaGraphNode_t handle) { return raw::Graph::node_at(handle); }
inline cudaGraph_t handle_of(raw::Graph& graph) { return reinterpret_cast<cudaGraph_t>(&graph); }
inline cudaGraphNode_t handle_of(const raw::Node* node) {
  return reinterpret_cast<cudaGraphNode_t>(const_cast<raw::Node*>(node));
}

// An edge of any kind waits for all of the earlier node, which is the most that it may.
inline std::vector<raw::Node*> nodes_at(const cudaGraphNode_t* handles, size_t count) {
  require(handles || count == 0);
  std::vector<raw::Node*> nodes;
  for (cudaGraphNode_t handle : std::span(handles, count)) nodes.push_back(&node_at(handle));
  return nodes;
}

}  // namespace lanewise::runtime
