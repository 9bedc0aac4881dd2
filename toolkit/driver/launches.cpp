// Streams, events, launches and graphs. The runtime takes a kernel's handle in place of a stub.

#include "driver/call.h"
#include "runtime/registration.h"

using namespace lanewise;
using namespace lanewise::driver;

namespace {

// The address of each argument, which a program may give in one buffer instead.
class Arguments {
 public:
  Arguments(CUfunction function, void** each, void** extra) : each_(each) {
    std::byte* buffer = nullptr;
    size_t bytes = 0;
    for (; extra && *extra != CU_LAUNCH_PARAM_END; extra += 2) {
      if (*extra == CU_LAUNCH_PARAM_BUFFER_POINTER) {
        buffer = static_cast<std::byte*>(extra[1]);
      } else {
        require(*extra == CU_LAUNCH_PARAM_BUFFER_SIZE);
        bytes = at(static_cast<size_t*>(extra[1]));
      }
    }
    if (!buffer) return;
    require(!each);
    for (const Field& parameter : runtime::function_at(function).signature().parameters) {
      require(parameter.offset + parameter.type.size <= bytes);
      in_buffer_.push_back(buffer + parameter.offset);
    }
    each_ = in_buffer_.data();
  }

  void** each() const { return each_; }

 private:
  void** each_;
  std::vector<void*> in_buffer_;
};

void with_node(const CUDA_KERNEL_NODE_PARAMS* node, const auto& use) {
  const auto& [function, x, y, z, threads_x, threads_y, threads_z, shared_bytes, each, extra,
               kernel, context] = at(node);
  CUfunction chosen = function ? function : reinterpret_cast<CUfunction>(kernel);
  const Arguments arguments(chosen, each, extra);
  const cudaKernelNodeParams own{
      chosen, {x, y, z}, {threads_x, threads_y, threads_z}, shared_bytes, arguments.each()};
  check(use(&own));
}

}  // namespace

LANEWISE_SAME(cuStreamCreate, cudaStreamCreateWithFlags)
LANEWISE_SAME(cuStreamCreateWithPriority, cudaStreamCreateWithPriority)
LANEWISE_SAME_ANYWHERE(cuStreamDestroy, cudaStreamDestroy)
LANEWISE_SAME_ANYWHERE(cuStreamGetDevice, cudaStreamGetDevice)
LANEWISE_SAME_ANYWHERE(cuStreamGetFlags, cudaStreamGetFlags)
LANEWISE_SAME_ANYWHERE(cuStreamGetId, cudaStreamGetId)
LANEWISE_SAME_ANYWHERE(cuStreamGetPriority, cudaStreamGetPriority)
LANEWISE_SAME_ANYWHERE(cuStreamQuery, cudaStreamQuery)
LANEWISE_SAME_ANYWHERE(cuStreamSynchronize, cudaStreamSynchronize)
LANEWISE_SAME_ANYWHERE(cuStreamWaitEvent, cudaStreamWaitEvent)
LANEWISE_SAME_ANYWHERE(cuStreamAddCallback, cudaStreamAddCallback)
LANEWISE_SAME_ANYWHERE(cuLaunchHostFunc, cudaLaunchHostFunc)

LANEWISE_SAME(cuEventCreate, cudaEventCreateWithFlags)
LANEWISE_SAME_ANYWHERE(cuEventDestroy, cudaEventDestroy)
LANEWISE_SAME_ANYWHERE(cuEventRecord, cudaEventRecord)
LANEWISE_SAME_ANYWHERE(cuEventRecordWithFlags, cudaEventRecordWithFlags)
LANEWISE_SAME_ANYWHERE(cuEventQuery, cudaEventQuery)
LANEWISE_SAME_ANYWHERE(cuEventSynchronize, cudaEventSynchronize)
LANEWISE_SAME_ANYWHERE(cuEventElapsedTime, cudaEventElapsedTime)

LANEWISE_SAME(cuFuncGetName, cudaFuncGetName)
LANEWISE_SAME_ANYWHERE(cuKernelGetName, cudaFuncGetName)
LANEWISE_SAME(cuFuncSetAttribute, cudaFuncSetAttribute)
LANEWISE_SAME(cuFuncSetCacheConfig, cudaFuncSetCacheConfig)
LANEWISE_SAME(cuOccupancyMaxActiveBlocksPerMultiprocessor,
              cudaOccupancyMaxActiveBlocksPerMultiprocessor)

LANEWISE_SAME_ANYWHERE(cuStreamBeginCapture, cudaStreamBeginCapture)
LANEWISE_SAME_ANYWHERE(cuStreamEndCapture, cudaStreamEndCapture)
LANEWISE_SAME_ANYWHERE(cuStreamIsCapturing, cudaStreamIsCapturing)
LANEWISE_SAME_ANYWHERE(cuGraphCreate, cudaGraphCreate)
LANEWISE_SAME_ANYWHERE(cuGraphDestroy, cudaGraphDestroy)
LANEWISE_SAME_ANYWHERE(cuGraphGetNodes, cudaGraphGetNodes)
LANEWISE_SAME(cuGraphInstantiateWithFlags, cudaGraphInstantiateWithFlags)
LANEWISE_SAME_ANYWHERE(cuGraphLaunch, cudaGraphLaunch)
LANEWISE_SAME_ANYWHERE(cuGraphExecDestroy, cudaGraphExecDestroy)

CUresult cuStreamGetCtx(CUstream stream, CUcontext* context) {
  return call_anywhere([&] { at(context) = &context_on(runtime::stream_at(stream).device); });
}

CUresult cuLaunchKernelEx(const CUlaunchConfig* config, CUfunction function, void** arguments,
                          void** extra) {
  static_assert(sizeof(CUlaunchAttribute) == sizeof(cudaLaunchAttribute));
  return call([&] {
    const auto& [x, y, z, threads_x, threads_y, threads_z, shared_bytes, stream, attributes,
                 count] = at(config);
    const cudaLaunchConfig_t own{{x, y, z},
                                 {threads_x, threads_y, threads_z},
                                 shared_bytes,
                                 stream,
                                 reinterpret_cast<cudaLaunchAttribute*>(attributes),
                                 count};
    check(cudaLaunchKernelExC(&own, function, Arguments(function, arguments, extra).each()));
  });
}

CUresult cuLaunchKernel(__LW_LAUNCH, void** extra) {
  const CUlaunchConfig config{grid_x,  grid_y,  grid_z,       block_x,
                              block_y, block_z, shared_bytes, stream};
  return cuLaunchKernelEx(&config, function, arguments, extra);
}

CUresult cuLaunchCooperativeKernel(__LW_LAUNCH) {
  return call([&] {
    check(cudaLaunchCooperativeKernel(function, {grid_x, grid_y, grid_z},
                                      {block_x, block_y, block_z}, arguments, shared_bytes,
                                      stream));
  });
}

CUresult cuGraphAddKernelNode(CUgraphNode* node, CUgraph graph, const CUgraphNode* after,
                              size_t count, const CUDA_KERNEL_NODE_PARAMS* launch) {
  return call([&] {
    with_node(launch, std::bind_front(cudaGraphAddKernelNode, node, graph, after, count));
  });
}

CUresult cuGraphExecKernelNodeSetParams(CUgraphExec executable, CUgraphNode node,
                                        const CUDA_KERNEL_NODE_PARAMS* launch) {
  return call([&] {
    with_node(launch, std::bind_front(cudaGraphExecKernelNodeSetParams, executable, node));
  });
}

CUresult cuFuncGetAttribute(int* value, CUfunction_attribute attribute, CUfunction function) {
  return call([&] {
    cudaFuncAttributes all{};
    check(cudaFuncGetAttributes(&all, function));
    const std::array<int, CU_FUNC_ATTRIBUTE_MAX> by_number{all.maxThreadsPerBlock,
                                                           static_cast<int>(all.sharedSizeBytes),
                                                           static_cast<int>(all.constSizeBytes),
                                                           static_cast<int>(all.localSizeBytes),
                                                           all.numRegs,
                                                           all.ptxVersion,
                                                           all.binaryVersion,
                                                           all.cacheModeCA,
                                                           all.maxDynamicSharedSizeBytes,
                                                           all.preferredShmemCarveout};
    require(static_cast<size_t>(attribute) < by_number.size());
    at(value) = by_number[attribute];
  });
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t* offset, size_t* bytes) {
  return call([&] {
    const auto& parameters = runtime::function_at(function).signature().parameters;
    require(index < parameters.size());
    at(offset) = parameters[index].offset;
    if (bytes) *bytes = parameters[index].type.size;
  });
}

CUresult cuOccupancyMaxPotentialBlockSize(int* grid, int* threads, CUfunction function,
                                          CUoccupancyB2DSize shared_bytes_for, size_t shared_bytes,
                                          int most_threads) {
  return call([&] {
    require(most_threads >= 0);
    const BlockSuggestion best = runtime::function_at(function).suggest_block(
        [&](int block) { return shared_bytes_for ? shared_bytes_for(block) : shared_bytes; },
        most_threads);
    at(grid) = best.least_grid;
    at(threads) = best.block;
  });
}
