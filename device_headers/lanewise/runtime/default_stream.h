// With --default-stream per-thread, the calls that may use the default stream have other names.
#pragma once

// clang-format off
#define __LW_CALLS_WITH_STREAMS(X) \
  X(cudaEventRecord) X(cudaEventRecordWithFlags) X(cudaFreeAsync) X(cudaGraphLaunch) \
  X(cudaGetDriverEntryPoint) X(cudaGetDriverEntryPointByVersion) \
  X(cudaGraphUpload) X(cudaLaunchCooperativeKernel) X(cudaLaunchHostFunc) X(cudaLaunchKernel) \
  X(cudaLaunchKernelExC) X(cudaMallocAsync) X(cudaMallocFromPoolAsync) X(cudaMemPrefetchAsync) \
  X(cudaMemcpy) X(cudaMemcpy2D) X(cudaMemcpy2DArrayToArray) X(cudaMemcpy2DAsync) \
  X(cudaMemcpy2DFromArray) X(cudaMemcpy2DFromArrayAsync) X(cudaMemcpy2DToArray) \
  X(cudaMemcpy2DToArrayAsync) X(cudaMemcpy3D) X(cudaMemcpy3DAsync) X(cudaMemcpy3DPeer) \
  X(cudaMemcpy3DPeerAsync) X(cudaMemcpyAsync) X(cudaMemcpyFromArray) X(cudaMemcpyFromArrayAsync) \
  X(cudaMemcpyFromSymbol) X(cudaMemcpyFromSymbolAsync) X(cudaMemcpyPeer) X(cudaMemcpyPeerAsync) \
  X(cudaMemcpyToArray) X(cudaMemcpyToArrayAsync) X(cudaMemcpyToSymbol) X(cudaMemcpyToSymbolAsync) \
  X(cudaMemset) X(cudaMemset2D) X(cudaMemset2DAsync) X(cudaMemset3D) X(cudaMemset3DAsync) \
  X(cudaMemsetAsync) X(cudaStreamAddCallback) X(cudaStreamAttachMemAsync) \
  X(cudaStreamBeginCapture) X(cudaStreamBeginCaptureToGraph) X(cudaStreamEndCapture) \
  X(cudaStreamGetAttribute) X(cudaStreamGetCaptureInfo) X(cudaStreamGetDevice) \
  X(cudaStreamGetFlags) X(cudaStreamGetId) X(cudaStreamGetPriority) X(cudaStreamIsCapturing) \
  X(cudaStreamQuery) X(cudaStreamSetAttribute) X(cudaStreamSynchronize) \
  X(cudaStreamUpdateCaptureDependencies) X(cudaStreamWaitEvent)
// clang-format on

#ifdef CUDA_API_PER_THREAD_DEFAULT_STREAM
#define __LW_PRAGMA(text) _Pragma(#text)
#define __LW_RENAME(name) __LW_PRAGMA(redefine_extname name name##_ptsz)
__LW_CALLS_WITH_STREAMS(__LW_RENAME)
#endif
