// CUDA's device runtime: launches, streams, events and errors, as a kernel sees them.
#pragma once

#include <lanewise/runtime/handles.h>

// The back ends define these: see src/shared/abi/nested/calls.h. The compiler fills in a launch's
// last two arguments.
extern "C" {
__device__ cudaError_t* __lanewise_last_error();
__device__ cudaError_t __lanewise_nested_launch(size_t caller, cudaStream_t stream, void* kernel,
                                                void* arguments, unsigned grid_x, unsigned grid_y,
                                                unsigned grid_z, unsigned block_x, unsigned block_y,
                                                unsigned block_z, unsigned shared_bytes,
                                                unsigned argument_bytes, unsigned max_threads);
__device__ void* __lanewise_nested_create();
__device__ cudaError_t __lanewise_nested_destroy(void* handle);
__device__ cudaError_t __lanewise_nested_record(size_t caller, cudaStream_t, cudaEvent_t);
__device__ cudaError_t __lanewise_nested_wait(size_t caller, cudaStream_t, cudaEvent_t);
}

namespace __lanewise {

__LW_DEVICE cudaError_t remember(cudaError_t error) {
  if (error != cudaSuccess) *__lanewise_last_error() = error;
  return error;
}

__LW_DEVICE size_t block_number() {
  return (size_t{blockIdx.z} * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
}

template <class Handle>
__LW_DEVICE cudaError_t create(Handle* handle) {
  *handle = static_cast<Handle>(__lanewise_nested_create());
  return remember(*handle ? cudaSuccess : cudaErrorLaunchPendingCountExceeded);
}

}  // namespace __lanewise

// Clang turns <<<>>> into calls of these two.
extern "C" __device__ void* cudaGetParameterBuffer(size_t alignment, size_t bytes);
extern "C" __LW_DEVICE cudaError_t cudaLaunchDevice(void* kernel, void* arguments, dim3 grid,
                                                    dim3 block, unsigned shared_bytes,
                                                    cudaStream_t stream) {
  return __lanewise::remember(__lanewise_nested_launch(__lanewise::block_number(), stream, kernel,
                                                       arguments, grid.x, grid.y, grid.z, block.x,
                                                       block.y, block.z, shared_bytes, 0, 0));
}

__LW_DEVICE cudaError_t cudaPeekAtLastError() { return *__lanewise_last_error(); }
__LW_DEVICE cudaError_t cudaGetLastError() {
  const cudaError_t error = cudaPeekAtLastError();
  *__lanewise_last_error() = cudaSuccess;
  return error;
}

__LW_DEVICE const char* cudaGetErrorName(cudaError_t error) {
  return __lanewise::describe<true>(error);
}
__LW_DEVICE const char* cudaGetErrorString(cudaError_t error) {
  return __lanewise::describe<false>(error);
}

// A conditional node's handle is the address of its value.
__LW_DEVICE void cudaGraphSetConditional(cudaGraphConditionalHandle handle, unsigned value) {
  *reinterpret_cast<unsigned*>(handle) = value;
}

// A program's lambdas are for both sides to Clang, and those of the host would choose this.
#ifdef __LW_JIT
__device__ cudaError_t cudaDeviceSynchronize() __attribute__((unavailable(
    "a kernel cannot wait for its children, as in CUDA 12. Put what follows in a kernel of its "
    "own, and launch that into cudaStreamTailLaunch")));
#endif

__LW_DEVICE cudaError_t cudaStreamCreateWithFlags(cudaStream_t* stream, unsigned) {
  return __lanewise::create(stream);
}
__LW_DEVICE cudaError_t cudaStreamDestroy(cudaStream_t stream) {
  return __lanewise::remember(__lanewise_nested_destroy(stream));
}
__LW_DEVICE cudaError_t cudaEventCreateWithFlags(cudaEvent_t* event, unsigned) {
  return __lanewise::create(event);
}
__LW_DEVICE cudaError_t cudaEventDestroy(cudaEvent_t event) {
  return __lanewise::remember(__lanewise_nested_destroy(event));
}
__LW_DEVICE cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t stream = nullptr) {
  return __lanewise::remember(__lanewise_nested_record(__lanewise::block_number(), stream, event));
}
__LW_DEVICE cudaError_t cudaStreamWaitEvent(cudaStream_t stream, cudaEvent_t event, unsigned = 0) {
  return __lanewise::remember(__lanewise_nested_wait(__lanewise::block_number(), stream, event));
}

template <class T>
__LW_DEVICE cudaError_t cudaMalloc(T** address, size_t bytes) {
  *address = static_cast<T*>(malloc(bytes));
  return __lanewise::remember(*address || bytes == 0 ? cudaSuccess : cudaErrorMemoryAllocation);
}
__LW_DEVICE cudaError_t cudaFree(void* address) {
  free(address);
  return cudaSuccess;
}

// A copy or a fill is a child grid. Templates keep its kernel out of programs that have none.
namespace __lanewise {

template <class Word>
struct Transfer {
  void* to;
  const void* from;  // null for a fill
  size_t bytes;
  unsigned char value;

  template <class T>
  __LW_DEVICE void move(size_t begin, size_t end) const {
    const T filler = static_cast<T>(value * 0x0101010101010101);
    const size_t step = size_t{gridDim.x} * blockDim.x;
    for (size_t i = begin + size_t{blockIdx.x} * blockDim.x + threadIdx.x; i < end; i += step) {
      static_cast<T*>(to)[i] = from ? static_cast<const T*>(from)[i] : filler;
    }
  }
};

template <class Word>
__global__ void transfer(Transfer<Word> work) {
  const bool is_aligned = ((size_t)work.to | (size_t)work.from) % sizeof(Word) == 0;
  const size_t words = is_aligned ? work.bytes / sizeof(Word) : 0;
  work.template move<Word>(0, words);
  work.template move<unsigned char>(words * sizeof(Word), work.bytes);
}

template <class Word>
__LW_DEVICE cudaError_t start(Transfer<Word> work, cudaStream_t stream) {
  if (work.bytes == 0) return cudaSuccess;
  void* arguments = cudaGetParameterBuffer(alignof(decltype(work)), sizeof work);
  *static_cast<Transfer<Word>*>(arguments) = work;
  const size_t blocks = work.bytes / 8192 + 1;
  return cudaLaunchDevice((void*)transfer<Word>, arguments, blocks < 65536 ? blocks : 65536, 128, 0,
                          stream);
}

}  // namespace __lanewise

template <class Word = size_t>
__LW_DEVICE cudaError_t cudaMemcpyAsync(void* to, const void* from, size_t bytes, cudaMemcpyKind,
                                        cudaStream_t stream = nullptr) {
  if (!from && bytes != 0) return __lanewise::remember(cudaErrorInvalidValue);
  return __lanewise::start<Word>({to, from, bytes, 0}, stream);
}

template <class Word = size_t>
__LW_DEVICE cudaError_t cudaMemsetAsync(void* to, int value, size_t bytes,
                                        cudaStream_t stream = nullptr) {
  return __lanewise::start<Word>({to, nullptr, bytes, static_cast<unsigned char>(value)}, stream);
}
