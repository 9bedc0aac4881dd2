// CUDA's driver API, for C and C++. toolkit/driver defines it.
#pragma once

#include <lanewise/driver/numbers.h>
#include <lanewise/driver/uuid.h>
#include <stddef.h>

// Programs test this to learn whether the API is there.
#define __cuda_cuda_h__

// With --default-stream per-thread, the calls that may use the default stream have other names.
// clang-format off
#define __LW_DRIVER_CALLS_WITH_STREAMS(X) \
  X(cuEventRecord) X(cuEventRecordWithFlags) X(cuGraphLaunch) X(cuLaunchCooperativeKernel) \
  X(cuLaunchHostFunc) X(cuLaunchKernel) X(cuLaunchKernelEx) X(cuMemAllocAsync) X(cuMemFreeAsync) \
  X(cuMemcpy) X(cuMemcpy2D) X(cuMemcpy2DAsync) X(cuMemcpy2DUnaligned) X(cuMemcpy3D) \
  X(cuMemcpy3DAsync) X(cuMemcpyAsync) X(cuMemcpyDtoD) X(cuMemcpyDtoDAsync) X(cuMemcpyDtoH) \
  X(cuMemcpyDtoHAsync) X(cuMemcpyHtoD) X(cuMemcpyHtoDAsync) X(cuMemcpyPeer) X(cuMemcpyPeerAsync) \
  X(cuMemsetD8) X(cuMemsetD16) X(cuMemsetD32) X(cuMemsetD8Async) X(cuMemsetD16Async) \
  X(cuMemsetD32Async) X(cuMemsetD2D8) X(cuMemsetD2D16) X(cuMemsetD2D32) X(cuMemsetD2D8Async) \
  X(cuMemsetD2D16Async) X(cuMemsetD2D32Async) X(cuStreamAddCallback) X(cuStreamBeginCapture) \
  X(cuStreamEndCapture) X(cuStreamGetId) X(cuStreamIsCapturing) X(cuStreamQuery) \
  X(cuStreamSynchronize) X(cuStreamWaitEvent)
// clang-format on

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define __LW_DRIVER_PRAGMA(text) _Pragma(#text)
#define __LW_DRIVER_RENAME(name) __LW_DRIVER_PRAGMA(redefine_extname name name##_ptsz)
__LW_DRIVER_CALLS_WITH_STREAMS(__LW_DRIVER_RENAME)
#endif

typedef unsigned int cuuint32_t;
typedef unsigned long cuuint64_t;
typedef int CUdevice;
typedef struct CUctx_st* CUcontext;
typedef struct CUstream_st* CUstream;
typedef struct CUevent_st* CUevent;
typedef struct CUfunc_st* CUfunction;

#ifdef __cplusplus
extern "C" {
#endif
#pragma GCC visibility push(default)
// clang-format off
#include <lanewise/driver/contexts.h>
#include <lanewise/driver/memory.h>
#include <lanewise/driver/arrays.h>
#include <lanewise/driver/modules.h>
#include <lanewise/driver/streams.h>
#include <lanewise/driver/legacy.h>
#include <lanewise/driver/undefined.h>
// clang-format on
#pragma GCC visibility pop
#ifdef __cplusplus
}
#endif
