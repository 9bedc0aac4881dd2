// The runtime's functions for C++: typed pointers, symbols and kernels, and the parameters of
// earlier versions. They are static because the default stream may differ between files.
#pragma once

#define __LW_OVERLOAD(name) \
  template <class T> \
  static inline cudaError_t name
#define __LW_PLAIN_OVERLOAD(name) static inline cudaError_t name

__LW_OVERLOAD(cudaMalloc)(T** address, size_t bytes) {
  return ::cudaMalloc((void**)address, bytes);
}
__LW_OVERLOAD(cudaMallocPitch)(T** address, size_t* pitch, size_t row_bytes, size_t rows) {
  return ::cudaMallocPitch((void**)address, pitch, row_bytes, rows);
}
__LW_OVERLOAD(cudaMallocManaged)(T** address, size_t bytes, unsigned flags = cudaMemAttachGlobal) {
  return ::cudaMallocManaged((void**)address, bytes, flags);
}
__LW_OVERLOAD(cudaMallocHost)(T** address, size_t bytes, unsigned flags = 0) {
  return ::cudaHostAlloc((void**)address, bytes, flags);
}
__LW_OVERLOAD(cudaHostAlloc)(T** address, size_t bytes, unsigned flags) {
  return ::cudaHostAlloc((void**)address, bytes, flags);
}
__LW_OVERLOAD(cudaHostGetDevicePointer)(T** on_device, void* on_host, unsigned flags) {
  return ::cudaHostGetDevicePointer((void**)on_device, on_host, flags);
}
__LW_OVERLOAD(cudaMallocAsync)(T** address, size_t bytes, cudaStream_t stream) {
  return ::cudaMallocAsync((void**)address, bytes, stream);
}
__LW_OVERLOAD(cudaMallocAsync)(T** address, size_t bytes, cudaMemPool_t pool, cudaStream_t stream) {
  return ::cudaMallocFromPoolAsync((void**)address, bytes, pool, stream);
}
__LW_OVERLOAD(cudaMallocFromPoolAsync)(T** address, size_t bytes, cudaMemPool_t pool,
                                       cudaStream_t stream) {
  return ::cudaMallocFromPoolAsync((void**)address, bytes, pool, stream);
}
__LW_OVERLOAD(cudaStreamAttachMemAsync)(cudaStream_t stream, T* address, size_t bytes = 0,
                                        unsigned flags = cudaMemAttachSingle) {
  return ::cudaStreamAttachMemAsync(stream, (void*)address, bytes, flags);
}

#define __LW_SYMBOL ((const void*)__builtin_addressof(symbol))

__LW_OVERLOAD(cudaGetSymbolAddress)(void** address, const T& symbol) {
  return ::cudaGetSymbolAddress(address, __LW_SYMBOL);
}
__LW_OVERLOAD(cudaGetSymbolSize)(size_t* bytes, const T& symbol) {
  return ::cudaGetSymbolSize(bytes, __LW_SYMBOL);
}
__LW_OVERLOAD(cudaMemcpyToSymbol)(const T& symbol, const void* from, size_t bytes,
                                  size_t offset = 0, cudaMemcpyKind kind = cudaMemcpyHostToDevice) {
  return ::cudaMemcpyToSymbol(__LW_SYMBOL, from, bytes, offset, kind);
}
__LW_OVERLOAD(cudaMemcpyFromSymbol)(void* to, const T& symbol, size_t bytes, size_t offset = 0,
                                    cudaMemcpyKind kind = cudaMemcpyDeviceToHost) {
  return ::cudaMemcpyFromSymbol(to, __LW_SYMBOL, bytes, offset, kind);
}
__LW_OVERLOAD(cudaMemcpyToSymbolAsync)(const T& symbol, const void* from, size_t bytes,
                                       size_t offset = 0,
                                       cudaMemcpyKind kind = cudaMemcpyHostToDevice,
                                       cudaStream_t stream = 0) {
  return ::cudaMemcpyToSymbolAsync(__LW_SYMBOL, from, bytes, offset, kind, stream);
}
__LW_OVERLOAD(cudaMemcpyFromSymbolAsync)(void* to, const T& symbol, size_t bytes, size_t offset = 0,
                                         cudaMemcpyKind kind = cudaMemcpyDeviceToHost,
                                         cudaStream_t stream = 0) {
  return ::cudaMemcpyFromSymbolAsync(to, __LW_SYMBOL, bytes, offset, kind, stream);
}

#define __LW_SYMBOL_NODE(name, First, ...) \
  __LW_OVERLOAD(name##ToSymbol)(__LW_LIST First, const T& symbol, const void* from, size_t bytes, \
                                size_t offset, cudaMemcpyKind kind) { \
    return ::name##ToSymbol(__VA_ARGS__, __LW_SYMBOL, from, bytes, offset, kind); \
  } \
  __LW_OVERLOAD(name##FromSymbol)(__LW_LIST First, void* to, const T& symbol, size_t bytes, \
                                  size_t offset, cudaMemcpyKind kind) { \
    return ::name##FromSymbol(__VA_ARGS__, to, __LW_SYMBOL, bytes, offset, kind); \
  }
__LW_SYMBOL_NODE(cudaGraphAddMemcpyNode, (__LW_NEW_NODE), node, graph, after, count)
__LW_SYMBOL_NODE(cudaGraphMemcpyNodeSetParams, (cudaGraphNode_t node), node)
__LW_SYMBOL_NODE(cudaGraphExecMemcpyNodeSetParams,
                 (cudaGraphExec_t executable, cudaGraphNode_t node), executable, node)

__LW_OVERLOAD(cudaLaunchKernel)(T* kernel, dim3 grid, dim3 block, void** arguments,
                                size_t shared_bytes = 0, cudaStream_t stream = 0) {
  return ::cudaLaunchKernel((const void*)kernel, grid, block, arguments, shared_bytes, stream);
}
__LW_OVERLOAD(cudaLaunchCooperativeKernel)(T* kernel, dim3 grid, dim3 block, void** arguments,
                                           size_t shared_bytes = 0, cudaStream_t stream = 0) {
  return ::cudaLaunchCooperativeKernel((const void*)kernel, grid, block, arguments, shared_bytes,
                                       stream);
}

namespace __lanewise {

template <class... Parameters>
static inline cudaError_t launch_converted(const cudaLaunchConfig_t* config, const void* kernel,
                                           Parameters... values) {
  void* arguments[] = {(void*)__builtin_addressof(values)..., 0};
  return ::cudaLaunchKernelExC(config, kernel, arguments);
}

template <class Function>
size_t call_with_threads(void* function, int threads) {
  return (*static_cast<Function*>(function))(threads);
}

struct FixedBytes {
  size_t bytes;
  size_t operator()(int) const { return bytes; }
};

}  // namespace __lanewise

template <class... Parameters, class... Values>
static inline cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* config,
                                             void (*kernel)(Parameters...), Values&&... values) {
  return __lanewise::launch_converted<Parameters...>(config, (const void*)kernel,
                                                     static_cast<Values&&>(values)...);
}

__LW_OVERLOAD(cudaFuncGetAttributes)(cudaFuncAttributes* attributes, T* kernel) {
  return ::cudaFuncGetAttributes(attributes, (const void*)kernel);
}
__LW_OVERLOAD(cudaFuncGetName)(const char** name, T* kernel) {
  return ::cudaFuncGetName(name, (const void*)kernel);
}
__LW_OVERLOAD(cudaFuncSetAttribute)(T* kernel, cudaFuncAttribute attribute, int value) {
  return ::cudaFuncSetAttribute((const void*)kernel, attribute, value);
}
__LW_OVERLOAD(cudaFuncSetCacheConfig)(T* kernel, cudaFuncCache preference) {
  return ::cudaFuncSetCacheConfig((const void*)kernel, preference);
}
__LW_OVERLOAD(cudaFuncSetSharedMemConfig)(T* kernel, cudaSharedMemConfig banks) {
  return ::cudaFuncSetSharedMemConfig((const void*)kernel, banks);
}
__LW_OVERLOAD(cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags)(int* blocks, T kernel,
                                                                      int threads,
                                                                      size_t shared_bytes,
                                                                      unsigned flags) {
  return ::cudaOccupancyMaxActiveBlocksPerMultiprocessorWithFlags(blocks, (const void*)kernel,
                                                                  threads, shared_bytes, flags);
}
__LW_OVERLOAD(cudaOccupancyMaxActiveBlocksPerMultiprocessor)(int* blocks, T kernel, int threads,
                                                             size_t shared_bytes) {
  return ::cudaOccupancyMaxActiveBlocksPerMultiprocessor(blocks, (const void*)kernel, threads,
                                                         shared_bytes);
}
__LW_OVERLOAD(cudaOccupancyAvailableDynamicSMemPerBlock)(size_t* shared_bytes, T* kernel,
                                                         int blocks, int threads) {
  return ::cudaOccupancyAvailableDynamicSMemPerBlock(shared_bytes, (const void*)kernel, blocks,
                                                     threads);
}

// The flags concern only a cache that today's GPUs lack.
template <class Function, class T>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(
    int* grid, int* threads, T kernel, Function shared_bytes, int most_threads = 0, unsigned = 0) {
  return __lanewise_suggest_block(grid, threads, (const void*)kernel,
                                  __lanewise::call_with_threads<Function>, &shared_bytes,
                                  most_threads);
}
template <class Function, class T>
static inline cudaError_t cudaOccupancyMaxPotentialBlockSizeVariableSMem(int* grid, int* threads,
                                                                         T kernel,
                                                                         Function shared_bytes,
                                                                         int most_threads = 0) {
  return cudaOccupancyMaxPotentialBlockSizeVariableSMemWithFlags(grid, threads, kernel,
                                                                 shared_bytes, most_threads);
}
__LW_OVERLOAD(cudaOccupancyMaxPotentialBlockSizeWithFlags)(int* grid, int* threads, T kernel,
                                                           size_t shared_bytes = 0,
                                                           int most_threads = 0, unsigned = 0) {
  return cudaOccupancyMaxPotentialBlockSizeVariableSMem(
      grid, threads, kernel, __lanewise::FixedBytes{shared_bytes}, most_threads);
}
__LW_OVERLOAD(cudaOccupancyMaxPotentialBlockSize)(int* grid, int* threads, T kernel,
                                                  size_t shared_bytes = 0, int most_threads = 0) {
  return cudaOccupancyMaxPotentialBlockSizeWithFlags(grid, threads, kernel, shared_bytes,
                                                     most_threads);
}

__LW_PLAIN_OVERLOAD(cudaEventCreate)(cudaEvent_t* event, unsigned flags) {
  return ::cudaEventCreateWithFlags(event, flags);
}

namespace __lanewise {

template <class T, bool = __is_class(T)>
struct Channels {
  typedef T Channel;
};
template <class T>
struct Channels<T, true> {
  typedef decltype(T::x) Channel;
};

inline cudaMemLocation location_of(int device) {
  return {device == cudaCpuDeviceId ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice, device};
}

}  // namespace __lanewise

template <class T>
inline cudaChannelFormatDesc cudaCreateChannelDesc() {
  typedef typename __lanewise::Channels<T>::Channel Channel;
  const int bits = 8 * sizeof(Channel), count = sizeof(T) * 8 / bits;
  if (bits > 32 || count == 3) return cudaCreateChannelDesc(0, 0, 0, 0, cudaChannelFormatKindNone);
  const cudaChannelFormatKind kind = Channel(1) / 2 > 0 ? cudaChannelFormatKindFloat
                                     : Channel(-1) > 0  ? cudaChannelFormatKindUnsigned
                                                        : cudaChannelFormatKindSigned;
  return cudaCreateChannelDesc(bits, count > 1 ? bits : 0, count > 2 ? bits : 0,
                               count > 2 ? bits : 0, kind);
}
#define __LW_HALF_CHANNELS(suffix, y, z) \
  inline cudaChannelFormatDesc cudaCreateChannelDescHalf##suffix() { \
    return cudaCreateChannelDesc(16, y, z, z, cudaChannelFormatKindFloat); \
  }
__LW_HALF_CHANNELS(, 0, 0)
__LW_HALF_CHANNELS(1, 0, 0)
__LW_HALF_CHANNELS(2, 16, 0)
__LW_HALF_CHANNELS(4, 16, 16)

// What follows has the parameters of CUDA 11 and 12.
__LW_PLAIN_OVERLOAD(cudaMemPrefetchAsync)(const void* address, size_t bytes, int device,
                                          cudaStream_t stream = 0) {
  return ::cudaMemPrefetchAsync(address, bytes, __lanewise::location_of(device), 0, stream);
}
__LW_PLAIN_OVERLOAD(cudaMemAdvise)(const void* address, size_t bytes, cudaMemoryAdvise advice,
                                   int device) {
  return ::cudaMemAdvise(address, bytes, advice, __lanewise::location_of(device));
}
__LW_PLAIN_OVERLOAD(cudaGraphInstantiate)(cudaGraphExec_t* executable, cudaGraph_t graph,
                                          cudaGraphNode_t* culprit, char* log, size_t log_bytes) {
  if (culprit) *culprit = 0;
  if (log && log_bytes) *log = 0;
  return ::cudaGraphInstantiate(executable, graph, 0);
}
__LW_PLAIN_OVERLOAD(cudaGraphExecUpdate)(cudaGraphExec_t executable, cudaGraph_t graph,
                                         cudaGraphNode_t* culprit,
                                         cudaGraphExecUpdateResult* result) {
  cudaGraphExecUpdateResultInfo info = {};
  const cudaError_t error = ::cudaGraphExecUpdate(executable, graph, &info);
  if (culprit) *culprit = info.errorNode;
  if (result) *result = info.result;
  return error;
}
__LW_PLAIN_OVERLOAD(cudaGraphAddNode)(__LW_NEW_NODE, cudaGraphNodeParams* parameters) {
  return ::cudaGraphAddNode(node, graph, after, 0, count, parameters);
}
__LW_PLAIN_OVERLOAD(cudaGraphGetEdges)(cudaGraph_t graph, cudaGraphNode_t* from,
                                       cudaGraphNode_t* to, size_t* count) {
  return ::cudaGraphGetEdges(graph, from, to, 0, count);
}
#define __LW_WITHOUT_EDGE_DATA(edit, list) \
  __LW_PLAIN_OVERLOAD(edit)(cudaGraph_t graph, const cudaGraphNode_t* from, \
                            const cudaGraphNode_t* to, size_t count) { \
    return ::edit(graph, from, to, 0, count); \
  } \
  __LW_PLAIN_OVERLOAD(list)(cudaGraphNode_t node, cudaGraphNode_t * nodes, size_t* count) { \
    return ::list(node, nodes, 0, count); \
  }
__LW_WITHOUT_EDGE_DATA(cudaGraphAddDependencies, cudaGraphNodeGetDependencies)
__LW_WITHOUT_EDGE_DATA(cudaGraphRemoveDependencies, cudaGraphNodeGetDependentNodes)
__LW_PLAIN_OVERLOAD(cudaStreamGetCaptureInfo)(cudaStream_t stream, cudaStreamCaptureStatus* status,
                                              unsigned long long* id, cudaGraph_t* graph,
                                              const cudaGraphNode_t** after, size_t* count) {
  return ::cudaStreamGetCaptureInfo(stream, status, id, graph, after, 0, count);
}
#define cudaStreamGetCaptureInfo_v2 cudaStreamGetCaptureInfo
__LW_PLAIN_OVERLOAD(cudaStreamUpdateCaptureDependencies)(cudaStream_t stream,
                                                         cudaGraphNode_t* after, size_t count,
                                                         unsigned flags = 0) {
  return ::cudaStreamUpdateCaptureDependencies(stream, after, 0, count, flags);
}
