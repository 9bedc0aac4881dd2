// The kinds of node that a graph holds.

#include "runtime/graphs.h"
#include "runtime/launches.h"
#include "runtime/registration.h"
#include "runtime/transfers.h"

using namespace lanewise;
using namespace lanewise::runtime;

namespace {

// A node's work, and what the program may ask of it later.
struct Contents {
  raw::Work work;
  std::any description;
};

Contents describe(const cudaKernelNodeParams& launch) {
  if (launch.extra) lack("a kernel node with its arguments in one buffer");
  return {raw::describe_launch(function_at(launch.func),
                               configure(launch.gridDim, launch.blockDim, launch.sharedMemBytes),
                               launch.kernelParams),
          launch.func};
}

Contents describe(const cudaMemcpy3DParms& copy) {
  const backend::CopyCommand command = describe_copy(copy);
  require(command.bytes != 0);
  return {command, copy};
}

Contents describe(const cudaMemsetParams& fill) { return {describe_fill(fill), fill}; }

Contents describe(const cudaHostNodeParams& call) {
  require(call.fn != nullptr);
  return {raw::HostCall{[call] { call.fn(call.userData); }}, call};
}

Contents describe_child(cudaGraph_t child) { return {raw::ChildGraph{graph_at(child).clone()}}; }

// The address is the program's at once, and the memory when the graph runs.
Contents describe(cudaMemAllocNodeParams& allocation) {
  require(allocation.bytesize != 0 &&
          allocation.poolProps.location.type == cudaMemLocationTypeDevice);
  raw::Device& device = raw::Device::at(allocation.poolProps.location.id);
  const auto block = std::make_shared<raw::Block>(device, allocation.bytesize, Memory::device, 0,
                                                  device.graph_pool);
  allocation.dptr = block->address();
  return {raw::Allocate{block}};
}

Contents describe_release(void* address) {
  const std::optional<raw::Place> place = raw::locate(address);
  require(place && place->start == address);
  return {raw::Release{address}};
}

Contents describe(cudaConditionalNodeParams& parameters) {
  const auto [handle, type, size, ignored] = parameters;
  const unsigned most = type == cudaGraphCondTypeIf      ? 2
                        : type == cudaGraphCondTypeWhile ? 1
                                                         : 1 << 16;
  require(type <= cudaGraphCondTypeSwitch && size >= 1 && size <= most);
  raw::Conditional conditional{static_cast<raw::Conditional::Kind>(type),
                               raw::Graph::condition_at(reinterpret_cast<void*>(handle))};
  const auto handles = std::make_shared<std::vector<cudaGraph_t>>();
  while (handles->size() < size) {
    handles->push_back(handle_of(*conditional.bodies.emplace_back(std::make_shared<raw::Graph>())));
  }
  parameters.phGraph_out = handles->data();
  return {conditional, handles};
}

Contents describe(cudaGraphNodeParams& node) {
  switch (node.type) {
    case cudaGraphNodeTypeKernel: {
      const auto& [kernel, grid, block, shared_bytes, arguments, extra] = node.kernel;
      return describe(cudaKernelNodeParams{kernel, grid, block, shared_bytes, arguments, extra});
    }
    case cudaGraphNodeTypeMemcpy:
      return describe(node.memcpy.copyParams);
    case cudaGraphNodeTypeMemset:
      return describe(node.memset);
    case cudaGraphNodeTypeHost:
      return describe(node.host);
    case cudaGraphNodeTypeGraph:
      return describe_child(node.graph.graph);
    case cudaGraphNodeTypeEmpty:
      return {};
    case cudaGraphNodeTypeWaitEvent:
      return {raw::WaitForEvent{event_at(node.eventWait.event)}};
    case cudaGraphNodeTypeEventRecord:
      return {raw::RecordEvent{event_at(node.eventRecord.event)}};
    case cudaGraphNodeTypeMemAlloc:
      return describe(node.alloc);
    case cudaGraphNodeTypeMemFree:
      return describe_release(node.free.dptr);
    case cudaGraphNodeTypeConditional:
      return describe(node.conditional);
    default:
      lack("that type of node");
  }
}

cudaError_t add(__LW_NEW_NODE, const auto& make) {
  return call([&] {
    require(node != nullptr);
    Contents contents = make();
    raw::Node& added = graph_at(graph).add(std::move(contents.work), nodes_at(after, count));
    added.description = std::move(contents.description);
    *node = handle_of(&added);
  });
}

cudaError_t set(cudaGraphNode_t handle, const auto& make) {
  return call([&] {
    raw::Node& node = node_at(handle);
    Contents contents = make();
    require(contents.work.index() == node.work.index());
    node.work = std::move(contents.work);
    node.description = std::move(contents.description);
  });
}

template <class T>
cudaError_t get(cudaGraphNode_t node, T* to) {
  return call([&] { at(to) = at(std::any_cast<T>(&node_at(node).description)); });
}

}  // namespace

// See __LW_NODE_KINDS.
#define LANEWISE_NODE(adder, setter, parameters, ...)                                          \
  cudaError_t adder(__LW_NEW_NODE, __LW_LIST parameters) {                                     \
    return add(node, graph, after, count, [&] { return __VA_ARGS__; });                        \
  }                                                                                            \
  cudaError_t cudaGraph##setter(cudaGraphNode_t node, __LW_LIST parameters) {                  \
    return set(node, [&] { return __VA_ARGS__; });                                             \
  }                                                                                            \
  cudaError_t cudaGraphExec##setter(cudaGraphExec_t executable, cudaGraphNode_t node,          \
                                    __LW_LIST parameters) {                                    \
    return call([&] { Executables::at(executable)->set(node_at(node), (__VA_ARGS__).work); }); \
  }

LANEWISE_NODE(cudaGraphAddKernelNode, KernelNodeSetParams, (const cudaKernelNodeParams* launch),
              describe(at(launch)))
LANEWISE_NODE(cudaGraphAddMemcpyNode, MemcpyNodeSetParams, (const cudaMemcpy3DParms* copy),
              describe(at(copy)))
LANEWISE_NODE(cudaGraphAddMemcpyNode1D, MemcpyNodeSetParams1D,
              (void* to, const void* from, size_t bytes, cudaMemcpyKind kind),
              describe(range_copy(to, from, bytes, kind)))
LANEWISE_NODE(cudaGraphAddMemcpyNodeToSymbol, MemcpyNodeSetParamsToSymbol,
              (const void* symbol, const void* from, size_t bytes, size_t offset,
               cudaMemcpyKind kind),
              describe(copy_to_symbol(symbol, from, bytes, offset, kind)))
LANEWISE_NODE(cudaGraphAddMemcpyNodeFromSymbol, MemcpyNodeSetParamsFromSymbol,
              (void* to, const void* symbol, size_t bytes, size_t offset, cudaMemcpyKind kind),
              describe(copy_from_symbol(to, symbol, bytes, offset, kind)))
LANEWISE_NODE(cudaGraphAddMemsetNode, MemsetNodeSetParams, (const cudaMemsetParams* fill),
              describe(at(fill)))
LANEWISE_NODE(cudaGraphAddHostNode, HostNodeSetParams, (const cudaHostNodeParams* function),
              describe(at(function)))
LANEWISE_NODE(cudaGraphAddChildGraphNode, ChildGraphNodeSetParams, (cudaGraph_t child),
              describe_child(child))
LANEWISE_NODE(cudaGraphAddEventRecordNode, EventRecordNodeSetEvent, (cudaEvent_t event),
              Contents{raw::RecordEvent{event_at(event)}})
LANEWISE_NODE(cudaGraphAddEventWaitNode, EventWaitNodeSetEvent, (cudaEvent_t event),
              Contents{raw::WaitForEvent{event_at(event)}})

cudaError_t cudaGraphAddEmptyNode(__LW_NEW_NODE) {
  return add(node, graph, after, count, [] { return Contents{}; });
}

cudaError_t cudaGraphAddMemAllocNode(__LW_NEW_NODE, cudaMemAllocNodeParams* allocation) {
  return add(node, graph, after, count, [&] { return describe(at(allocation)); });
}

cudaError_t cudaGraphAddMemFreeNode(__LW_NEW_NODE, void* address) {
  return add(node, graph, after, count, [&] { return describe_release(address); });
}

cudaError_t cudaGraphAddNode(cudaGraphNode_t* node, cudaGraph_t graph, const cudaGraphNode_t* after,
                             const cudaGraphEdgeData*, size_t count,
                             cudaGraphNodeParams* parameters) {
  return add(node, graph, after, count, [&] { return describe(at(parameters)); });
}

cudaError_t cudaGraphNodeGetType(cudaGraphNode_t node, cudaGraphNodeType* type) {
  constexpr std::array<cudaGraphNodeType, std::variant_size_v<raw::Work>> types{
      cudaGraphNodeTypeEmpty,       cudaGraphNodeTypeKernel,      cudaGraphNodeTypeMemcpy,
      cudaGraphNodeTypeMemset,      cudaGraphNodeTypeHost,        cudaGraphNodeTypeGraph,
      cudaGraphNodeTypeEventRecord, cudaGraphNodeTypeWaitEvent,   cudaGraphNodeTypeMemAlloc,
      cudaGraphNodeTypeMemFree,     cudaGraphNodeTypeConditional, cudaGraphNodeTypeKernel};
  return call([&] { at(type) = types.at(node_at(node).work.index()); });
}

cudaError_t cudaGraphKernelNodeGetParams(cudaGraphNode_t node, cudaKernelNodeParams* launch) {
  return call([&] {
    // CUDA's answer for a kernel that the program cannot name.
    require(!std::holds_alternative<raw::LibraryWork>(node_at(node).work),
            Status::invalid_function);
    auto& [function, config, arguments, addresses] =
        at(std::get_if<raw::KernelLaunch>(&node_at(node).work));
    addresses.clear();
    for (const Field& parameter : function->signature().parameters) {
      addresses.push_back(arguments.data() + parameter.offset);
    }
    const auto narrow = [](Dim3 extent) { return dim3(extent.x, extent.y, extent.z); };
    at(launch) = {std::any_cast<void*>(node_at(node).description), narrow(config.grid),
                  narrow(config.block), static_cast<unsigned>(config.shared_bytes),
                  addresses.data()};
  });
}

cudaError_t cudaGraphMemcpyNodeGetParams(cudaGraphNode_t node, cudaMemcpy3DParms* copy) {
  return get(node, copy);
}

cudaError_t cudaGraphMemsetNodeGetParams(cudaGraphNode_t node, cudaMemsetParams* fill) {
  return get(node, fill);
}

cudaError_t cudaGraphHostNodeGetParams(cudaGraphNode_t node, cudaHostNodeParams* function) {
  return get(node, function);
}

cudaError_t cudaGraphChildGraphNodeGetGraph(cudaGraphNode_t node, cudaGraph_t* child) {
  return call(
      [&] { at(child) = handle_of(*at(std::get_if<raw::ChildGraph>(&node_at(node).work)).graph); });
}
