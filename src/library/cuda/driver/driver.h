#pragma once

// The part of the CUDA driver's interface that we call. Device addresses are plain pointers here.

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <string>

#include "support/shared_library.h"

namespace lanewise::cuda {

using ContextHandle = struct OpaqueContext*;
using StreamHandle = struct OpaqueStream*;
using EventHandle = struct OpaqueEvent*;
using ModuleHandle = struct OpaqueModule*;
using FunctionHandle = struct OpaqueFunction*;
using LinkHandle = struct OpaqueLink*;
using GraphHandle = struct OpaqueGraph*;
using GraphExecHandle = struct OpaqueGraphExec*;
using UserObjectHandle = struct OpaqueUserObject*;
using NodeHandle = struct OpaqueNode*;

// It means the same in every thread, and is ordered with the streams that block.
inline StreamHandle legacy_stream() { return reinterpret_cast<StreamHandle>(1); }

enum class Result {
  success = 0,
  out_of_memory = 2,
  not_initialized = 3,
  not_found = 500,
  not_ready = 600,
  launch_out_of_resources = 701,
  assertion_failed = 710,
  cooperative_launch_too_large = 720,
  implicit_capture = 906,
};

enum class DeviceAttribute {
  max_threads_per_block = 1,
  max_block_x = 2,
  max_block_y = 3,
  max_block_z = 4,
  max_grid_x = 5,
  max_grid_y = 6,
  max_grid_z = 7,
  warp_size = 10,
  texture_alignment = 14,
  multiprocessors = 16,
  cache_bytes = 38,
  max_threads_per_multiprocessor = 39,
  texture_pitch_alignment = 51,
  capability_major = 75,
  capability_minor = 76,
  max_shared_bytes_opt_in = 97,
  max_persisting_bytes = 108,
  max_window_bytes = 109,
};

enum class FunctionAttribute {
  max_threads_per_block = 0,
  static_shared_bytes = 1,
  local_bytes = 3,
  registers = 4,
  max_dynamic_shared_bytes = 8,
  carveout = 9,
};

enum class PointerAttribute { device_pointer = 3 };
enum class LinkOption {
  info_log = 3,
  info_log_bytes = 4,
  error_log = 5,
  error_log_bytes = 6,
  target = 9,
  verbose = 12
};
enum class LinkInput { ptx = 1 };
enum class StreamFlags : unsigned { non_blocking = 1 };
enum class CaptureMode { relaxed = 2 };
enum class CaptureStatus { none = 0, active = 1 };
enum class UserObjectFlags : unsigned { no_destructor_sync = 1 };
enum class RetainFlags : unsigned { move = 1 };
enum class EventFlags : unsigned { timed = 0, untimed = 2 };
enum class HostFlags : unsigned { portable_and_mapped = 3 };
enum class Limit { stack_bytes = 0, persisting_bytes = 6 };
enum class GraphFlags : std::uint64_t { none = 0, use_node_priority = 8 };
enum class NodeAttribute { access_window = 1, cooperative = 2, priority = 8 };
using NodeAttributeValue = std::array<std::int64_t, 8>;

struct AccessWindow {
  const void* start = nullptr;
  std::size_t bytes = 0;
  float hit_ratio = 0;
  int on_hit = 2;   // persisting
  int on_miss = 1;  // streaming
};

// Of a launch, or of a graph's node.
struct LaunchAttribute {
  LaunchAttribute(NodeAttribute which, const auto& setting) : which(which) {
    std::memcpy(value.data(), &setting, sizeof setting);
  }

  NodeAttribute which;
  NodeAttributeValue value{};
};

struct LaunchShape {
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned shared_bytes;
  StreamHandle stream;
  const LaunchAttribute* attributes;
  unsigned attribute_count;
};

struct KernelNode {
  FunctionHandle function;
  std::array<unsigned, 3> grid;
  std::array<unsigned, 3> block;
  unsigned shared_bytes;
  const void* const* parameters;
  void** extra = nullptr;
};

// A copy of a box, which by default has a single row.
struct CopyNode {
  struct Side {
    std::array<std::size_t, 4> origin{};
    int memory_type = 4;  // whichever the address says
    const void* host = nullptr;
    const void* address = nullptr;
    void* array = nullptr;
    void* reserved = nullptr;
    std::size_t pitch = 0;
    std::size_t height = 0;
  };

  Side from;
  Side to;
  std::size_t bytes = 0;
  std::size_t height = 1;
  std::size_t depth = 1;
};

struct FillNode {
  void* to;
  std::size_t pitch;
  unsigned word;
  unsigned word_bytes;
  std::size_t width;
  std::size_t height;
};

struct Driver {
  const SharedLibrary library{"libcuda.so.1"};

  Result (*init)(unsigned) = library["cuInit"];
  Result (*version)(int*) = library["cuDriverGetVersion"];
  Result (*error_name)(Result, const char**) = library["cuGetErrorName"];
  Result (*error_text)(Result, const char**) = library["cuGetErrorString"];

  Result (*device_count)(int*) = library["cuDeviceGetCount"];
  Result (*device_get)(int*, int index) = library["cuDeviceGet"];
  Result (*device_name)(char*, int size, int device) = library["cuDeviceGetName"];
  Result (*device_memory)(std::size_t*, int device) = library["cuDeviceTotalMem_v2"];
  Result (*device_attribute)(int*, DeviceAttribute, int device) = library["cuDeviceGetAttribute"];

  Result (*retain_primary)(ContextHandle*, int device) = library["cuDevicePrimaryCtxRetain"];
  Result (*context_current)(ContextHandle*) = library["cuCtxGetCurrent"];
  Result (*context_push)(ContextHandle) = library["cuCtxPushCurrent_v2"];
  Result (*context_pop)(ContextHandle*) = library["cuCtxPopCurrent_v2"];
  Result (*limit_get)(std::size_t*, Limit) = library["cuCtxGetLimit"];
  Result (*limit_set)(Limit, std::size_t) = library["cuCtxSetLimit"];
  Result (*reset_persisting)() = library["cuCtxResetPersistingL2Cache"];
  Result (*priority_range)(int* last, int* first) = library["cuCtxGetStreamPriorityRange"];

  Result (*allocate)(void**, std::size_t) = library["cuMemAlloc_v2"];
  Result (*allocate_managed)(void**, std::size_t, unsigned) = library["cuMemAllocManaged"];
  Result (*release)(void*) = library["cuMemFree_v2"];
  Result (*allocate_host)(void**, std::size_t, HostFlags) = library["cuMemHostAlloc"];
  Result (*release_host)(void*) = library["cuMemFreeHost"];
  Result (*address_range)(const std::byte**, std::size_t*,
                          const void*) = library["cuMemGetAddressRange_v2"];
  Result (*pointer_attribute)(void*, PointerAttribute,
                              const void*) = library["cuPointerGetAttribute"];
  Result (*copy)(void*, const void*, std::size_t, StreamHandle) = library["cuMemcpyAsync"];
  Result (*fill)(void*, unsigned char, std::size_t, StreamHandle) = library["cuMemsetD8Async"];
  // After the address: the pitch, the word, the width and the height.
  Result (*fill_bytes)(void*, std::size_t, unsigned, std::size_t, std::size_t,
                       StreamHandle) = library["cuMemsetD2D8Async"];
  Result (*fill_shorts)(void*, std::size_t, unsigned, std::size_t, std::size_t,
                        StreamHandle) = library["cuMemsetD2D16Async"];
  Result (*fill_words)(void*, std::size_t, unsigned, std::size_t, std::size_t,
                       StreamHandle) = library["cuMemsetD2D32Async"];
  Result (*call)(StreamHandle, void (*)(void*), void*) = library["cuLaunchHostFunc"];

  Result (*stream_create)(StreamHandle*, StreamFlags) = library["cuStreamCreate"];
  Result (*stream_destroy)(StreamHandle) = library["cuStreamDestroy_v2"];
  Result (*stream_query)(StreamHandle) = library["cuStreamQuery"];
  Result (*stream_synchronize)(StreamHandle) = library["cuStreamSynchronize"];
  Result (*stream_wait)(StreamHandle, EventHandle, unsigned) = library["cuStreamWaitEvent"];
  Result (*capture_begin)(StreamHandle, CaptureMode) = library["cuStreamBeginCapture_v2"];
  Result (*capture_end)(StreamHandle, GraphHandle*) = library["cuStreamEndCapture"];
  Result (*capture_status)(StreamHandle, CaptureStatus*) = library["cuStreamIsCapturing"];
  Result (*capture_info)(StreamHandle, CaptureStatus*, std::uint64_t* id, GraphHandle*,
                         const NodeHandle**, std::size_t*) = library["cuStreamGetCaptureInfo_v2"];
  Result (*user_object_create)(UserObjectHandle*, void* object, void (*destroy)(void*),
                               unsigned references,
                               UserObjectFlags) = library["cuUserObjectCreate"];
  Result (*graph_retain)(GraphHandle, UserObjectHandle, unsigned references,
                         RetainFlags) = library["cuGraphRetainUserObject"];
  Result (*exchange_capture_mode)(CaptureMode*) = library["cuThreadExchangeStreamCaptureMode"];

  Result (*event_create)(EventHandle*, EventFlags) = library["cuEventCreate"];
  Result (*event_destroy)(EventHandle) = library["cuEventDestroy_v2"];
  Result (*event_record)(EventHandle, StreamHandle) = library["cuEventRecord"];
  Result (*event_query)(EventHandle) = library["cuEventQuery"];
  Result (*event_synchronize)(EventHandle) = library["cuEventSynchronize"];
  Result (*event_elapsed)(float*, EventHandle, EventHandle) = library["cuEventElapsedTime"];

  Result (*link_create)(unsigned, LinkOption*, void**, LinkHandle*) = library["cuLinkCreate_v2"];
  Result (*link_add)(LinkHandle, LinkInput, const void*, std::size_t, const char* name, unsigned,
                     LinkOption*, void**) = library["cuLinkAddData_v2"];
  Result (*link_complete)(LinkHandle, const char**, std::size_t*) = library["cuLinkComplete"];
  Result (*link_destroy)(LinkHandle) = library["cuLinkDestroy"];

  Result (*module_load)(ModuleHandle*, const void*) = library["cuModuleLoadData"];
  Result (*module_unload)(ModuleHandle) = library["cuModuleUnload"];
  Result (*module_function)(FunctionHandle*, ModuleHandle,
                            const char*) = library["cuModuleGetFunction"];
  Result (*module_global)(void**, std::size_t*, ModuleHandle,
                          const char*) = library["cuModuleGetGlobal_v2"];

  Result (*function_get)(int*, FunctionAttribute, FunctionHandle) = library["cuFuncGetAttribute"];
  Result (*function_set)(FunctionHandle, FunctionAttribute, int) = library["cuFuncSetAttribute"];
  Result (*resident_blocks)(int*, FunctionHandle, int threads, std::size_t shared_bytes) =
      library["cuOccupancyMaxActiveBlocksPerMultiprocessor"];
  // After the function: the grid, the block, and the bytes of dynamic shared memory.
  Result (*launch)(FunctionHandle, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned,
                   unsigned, StreamHandle, const void* const* parameters,
                   void** extra) = library["cuLaunchKernel"];
  Result (*launch_cooperative)(FunctionHandle, unsigned, unsigned, unsigned, unsigned, unsigned,
                               unsigned, unsigned, StreamHandle, const void* const* parameters) =
      library["cuLaunchCooperativeKernel"];
  Result (*launch_with_attributes)(const LaunchShape*, FunctionHandle,
                                   const void* const* parameters,
                                   void** extra) = library["cuLaunchKernelEx"];

  Result (*graph_create)(GraphHandle*, unsigned) = library["cuGraphCreate"];
  Result (*graph_clone)(GraphHandle*, GraphHandle) = library["cuGraphClone"];
  Result (*graph_destroy)(GraphHandle) = library["cuGraphDestroy"];
  // After the graph: the nodes to wait for.
  Result (*graph_add_kernel)(NodeHandle*, GraphHandle, const NodeHandle*, std::size_t,
                             const KernelNode*) = library["cuGraphAddKernelNode"];
  Result (*graph_add_copy)(NodeHandle*, GraphHandle, const NodeHandle*, std::size_t,
                           const CopyNode*, ContextHandle) = library["cuGraphAddMemcpyNode"];
  Result (*graph_add_fill)(NodeHandle*, GraphHandle, const NodeHandle*, std::size_t,
                           const FillNode*, ContextHandle) = library["cuGraphAddMemsetNode"];
  Result (*graph_add_child)(NodeHandle*, GraphHandle, const NodeHandle*, std::size_t,
                            GraphHandle child) = library["cuGraphAddChildGraphNode"];
  Result (*graph_set_attribute)(NodeHandle, NodeAttribute, const NodeAttributeValue*) =
      library["cuGraphKernelNodeSetAttribute"];
  Result (*graph_get_attribute)(NodeHandle, NodeAttribute,
                                NodeAttributeValue*) = library["cuGraphKernelNodeGetAttribute"];
  Result (*graph_instantiate)(GraphExecHandle*, GraphHandle,
                              GraphFlags) = library["cuGraphInstantiateWithFlags"];
  Result (*graph_exec_destroy)(GraphExecHandle) = library["cuGraphExecDestroy"];
  Result (*graph_launch)(GraphExecHandle, StreamHandle) = library["cuGraphLaunch"];
  Result (*graph_patch_kernel)(GraphExecHandle, NodeHandle,
                               const KernelNode*) = library["cuGraphExecKernelNodeSetParams"];
  Result (*graph_patch_copy)(GraphExecHandle, NodeHandle, const CopyNode*,
                             ContextHandle) = library["cuGraphExecMemcpyNodeSetParams"];
  Result (*graph_patch_child)(GraphExecHandle, NodeHandle,
                              GraphHandle child) = library["cuGraphExecChildGraphNodeSetParams"];
  Result (*graph_patch_fill)(GraphExecHandle, NodeHandle, const FillNode*,
                             ContextHandle) = library["cuGraphExecMemsetNodeSetParams"];

  std::string describe(Result result) const;
};

// Loads and initialises the driver on first use. Throws a DeviceError that says why it cannot.
const Driver& driver();

}  // namespace lanewise::cuda
