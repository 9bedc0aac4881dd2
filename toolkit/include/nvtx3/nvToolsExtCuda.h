// NVTX's names for the driver's objects. See nvToolsExt.h.
#pragma once

#include <cuda.h>
#include <nvtx3/nvToolsExt.h>

#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wunused-parameter"
static inline void nvtxNameCuDeviceA(CUdevice device, const char* name) {}
static inline void nvtxNameCuContextA(CUcontext context, const char* name) {}
static inline void nvtxNameCuStreamA(CUstream stream, const char* name) {}
static inline void nvtxNameCuEventA(CUevent event, const char* name) {}
#pragma GCC diagnostic pop

#define nvtxNameCuDevice nvtxNameCuDeviceA
#define nvtxNameCuContext nvtxNameCuContextA
#define nvtxNameCuStream nvtxNameCuStreamA
#define nvtxNameCuEvent nvtxNameCuEventA
