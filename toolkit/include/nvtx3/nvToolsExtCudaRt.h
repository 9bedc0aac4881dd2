// NVTX's names for the runtime's objects. See nvToolsExt.h.
#pragma once

#include <cuda_runtime_api.h>
#include <nvtx3/nvToolsExt.h>

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
static inline void nvtxNameCudaDeviceA(int device, const char* name) {}
static inline void nvtxNameCudaStreamA(cudaStream_t stream, const char* name) {}
static inline void nvtxNameCudaEventA(cudaEvent_t event, const char* name) {}
#pragma GCC diagnostic pop

#define nvtxNameCudaDevice nvtxNameCudaDeviceA
#define nvtxNameCudaStream nvtxNameCudaStreamA
#define nvtxNameCudaEvent nvtxNameCudaEventA
