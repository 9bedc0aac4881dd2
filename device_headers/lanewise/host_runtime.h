// The host's side of CUDA, for a source whose host code is parsed. That code never runs, so nothing
// here has a definition, and a name that is missing gets a stand-in.
#pragma once

#ifdef __LW_SYSTEM_LIBC
// Ahead of any C++ header, which would declare these functions for the device too.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#endif

// Programs test these to learn whether the runtime API is there.
#define __CUDA_RUNTIME_H__
#define __CUDA_RUNTIME_API_H__
#define __DRIVER_TYPES_H__
#define CUDART_CB
#define CUDARTAPI
#define CUDAAPI
#define CUDA_CB

// See src/compiler/frontend/host/stand_ins.h.
namespace __lanewise_absent {
struct Type {
  Type();
  template <class... Ts>
  Type(Ts&&...);
  template <class T>
  operator T() const;
  template <class T>
  bool operator==(const T&) const;
  template <class T>
  bool operator!=(const T&) const;
};
extern int value;
template <class... Ts>
cudaError_t function(Ts&&...);
}  // namespace __lanewise_absent

// Clang turns <<<>>> into a call of this.
extern "C" unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes = 0,
                                                void* stream = nullptr);

// The host's versions of what the prelude declares for the device.
void __assertfail(const char*, const char*, unsigned, const char*, size_t);
void* operator new(size_t);
void* operator new[](size_t);
void operator delete(void*) noexcept;
void operator delete[](void*) noexcept;
void operator delete(void*, size_t) noexcept;
void operator delete[](void*, size_t) noexcept;
const char* cudaGetErrorName(cudaError_t);
const char* cudaGetErrorString(cudaError_t);
cudaError_t cudaGetLastError();
cudaError_t cudaPeekAtLastError();
cudaError_t cudaDeviceSynchronize();

#define __LW_HOST_CALL(name) \
  template <class... Ts> \
  cudaError_t name(Ts&&...);
__LW_HOST_CALL(cudaMalloc)
__LW_HOST_CALL(cudaFree)
__LW_HOST_CALL(cudaMemcpy)
__LW_HOST_CALL(cudaMemcpyAsync)
__LW_HOST_CALL(cudaMemset)
__LW_HOST_CALL(cudaMemsetAsync)
__LW_HOST_CALL(cudaStreamCreateWithFlags)
__LW_HOST_CALL(cudaStreamDestroy)
__LW_HOST_CALL(cudaStreamWaitEvent)
__LW_HOST_CALL(cudaEventCreateWithFlags)
__LW_HOST_CALL(cudaEventDestroy)
__LW_HOST_CALL(cudaEventRecord)
#undef __LW_HOST_CALL

// Programs work out their launches from these.
struct cudaDeviceProp {
  char name[256];
  int major, minor, multiProcessorCount, warpSize;
  int maxThreadsPerBlock, maxThreadsPerMultiProcessor, maxBlocksPerMultiProcessor;
  int maxThreadsDim[3], maxGridSize[3];
  int regsPerBlock, regsPerMultiprocessor, l2CacheSize;
  size_t totalGlobalMem, totalConstMem;
  size_t sharedMemPerBlock, sharedMemPerBlockOptin, sharedMemPerMultiprocessor;
};

// Kernels take these as parameters too.
using cudaArray_t = struct cudaArray*;
using cudaMipmappedArray_t = struct cudaMipmappedArray*;
using CUdeviceptr = unsigned long long;
using CUtexObject = unsigned long long;
using CUsurfObject = unsigned long long;
struct cudaExtent {
  size_t width, height, depth;
};
struct cudaPos {
  size_t x, y, z;
};
struct cudaPitchedPtr {
  void* ptr;
  size_t pitch, xsize, ysize;
};
cudaExtent make_cudaExtent(size_t width, size_t height, size_t depth);
