#pragma once

// The part of the CUDA driver's interface that we call. Device addresses are plain pointers here.

#include <cstddef>
#include <string>

#include "cuda/run/shared_library.h"

namespace lanewise::cuda {

using ContextHandle = struct OpaqueContext*;
using StreamHandle = struct OpaqueStream*;
using EventHandle = struct OpaqueEvent*;
using ModuleHandle = struct OpaqueModule*;
using FunctionHandle = struct OpaqueFunction*;
using LinkHandle = struct OpaqueLink*;

enum class Result {
  success = 0,
  out_of_memory = 2,
  not_found = 500,
  not_ready = 600,
  launch_out_of_resources = 701,
  assertion_failed = 710,
  cooperative_launch_too_large = 720,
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
  multiprocessors = 16,
  cache_bytes = 38,
  max_threads_per_multiprocessor = 39,
  capability_major = 75,
  capability_minor = 76,
  max_shared_bytes_opt_in = 97,
};

enum class FunctionAttribute {
  max_threads_per_block = 0,
  static_shared_bytes = 1,
  local_bytes = 3,
  registers = 4,
  max_dynamic_shared_bytes = 8,
};

enum class PointerAttribute { device_pointer = 3 };
enum class LinkOption { error_log = 5, error_log_bytes = 6 };
enum class LinkInput { ptx = 1 };
enum class StreamFlags : unsigned { non_blocking = 1 };
enum class EventFlags : unsigned { timed = 0, untimed = 2 };
enum class HostFlags : unsigned { portable_and_mapped = 3 };

struct Driver {
  const SharedLibrary library{"libcuda.so.1"};

  Result (*init)(unsigned) = library["cuInit"];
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

  Result (*allocate)(void**, std::size_t) = library["cuMemAlloc_v2"];
  Result (*release)(void*) = library["cuMemFree_v2"];
  Result (*allocate_host)(void**, std::size_t, HostFlags) = library["cuMemHostAlloc"];
  Result (*release_host)(void*) = library["cuMemFreeHost"];
  Result (*pointer_attribute)(void*, PointerAttribute,
                              const void*) = library["cuPointerGetAttribute"];
  Result (*copy)(void*, const void*, std::size_t, StreamHandle) = library["cuMemcpyAsync"];
  Result (*fill)(void*, unsigned char, std::size_t, StreamHandle) = library["cuMemsetD8Async"];

  Result (*stream_create)(StreamHandle*, StreamFlags) = library["cuStreamCreate"];
  Result (*stream_destroy)(StreamHandle) = library["cuStreamDestroy_v2"];
  Result (*stream_query)(StreamHandle) = library["cuStreamQuery"];
  Result (*stream_synchronize)(StreamHandle) = library["cuStreamSynchronize"];
  Result (*stream_wait)(StreamHandle, EventHandle, unsigned) = library["cuStreamWaitEvent"];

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

  std::string describe(Result result) const;
};

// Loads and initialises the driver on first use. Throws a DeviceError that says why it cannot.
const Driver& driver();

}  // namespace lanewise::cuda
