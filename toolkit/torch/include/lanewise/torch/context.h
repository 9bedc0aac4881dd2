// PyTorch's streams, guards and error checks for CUDA. All work is on the default stream, and has
// ended when its call returns.
#pragma once

#include <ATen/ATen.h>
#include <cublas_v2.h>
#include <cuda.h>
#include <cuda_runtime.h>

#define C10_CUDA_API
#define C10_CUDA_CHECK(call) c10::cuda::check(call, __FILE__, __LINE__)
#define AT_CUDA_CHECK(call) C10_CUDA_CHECK(call)
#define C10_CUDA_KERNEL_LAUNCH_CHECK() C10_CUDA_CHECK(cudaGetLastError())
#define TORCH_CUDABLAS_CHECK(call) TORCH_CHECK((call) == CUBLAS_STATUS_SUCCESS, #call, " failed")

namespace c10::cuda {

inline void check(cudaError_t error, const char* file, int line) {
  if (error == cudaSuccess) return;
  cudaGetLastError();
  TORCH_CHECK(false, "CUDA error: ", cudaGetErrorString(error), " at ", file, ":", line);
}

inline DeviceIndex device_count() { return 1; }
inline DeviceIndex current_device() { return 0; }
inline void set_device(DeviceIndex) {}
inline void device_synchronize() { C10_CUDA_CHECK(cudaDeviceSynchronize()); }

struct CUDAStream {
  cudaStream_t stream() const { return nullptr; }
  operator cudaStream_t() const { return stream(); }
  Device device() const { return kCPU; }
  DeviceIndex device_index() const { return 0; }
  bool query() const { return true; }
  void synchronize() const { device_synchronize(); }
};

inline CUDAStream getCurrentCUDAStream(DeviceIndex = -1) { return {}; }
inline CUDAStream getDefaultCUDAStream(DeviceIndex = -1) { return {}; }
inline CUDAStream getStreamFromPool(bool = false, DeviceIndex = -1) { return {}; }
inline void setCurrentCUDAStream(CUDAStream) {}

// There is one device and one stream, so a guard has nothing to change.
struct CUDAGuard {
  template <class... Choice>
  explicit CUDAGuard(const Choice&...) {}
  void set_device(Device) {}
  void set_index(DeviceIndex) {}
};
using OptionalCUDAGuard = CUDAGuard;
using CUDAStreamGuard = CUDAGuard;
using OptionalCUDAStreamGuard = CUDAGuard;

}  // namespace c10::cuda

namespace at::cuda {

using namespace c10::cuda;

inline bool is_available() { return true; }
inline int warp_size() { return 32; }

inline cudaDeviceProp* getDeviceProperties(DeviceIndex) {
  static cudaDeviceProp properties = [] {
    cudaDeviceProp found;
    C10_CUDA_CHECK(cudaGetDeviceProperties(&found, 0));
    return found;
  }();
  return &properties;
}
inline cudaDeviceProp* getCurrentDeviceProperties() { return getDeviceProperties(0); }

inline cublasHandle_t getCurrentCUDABlasHandle() {
  thread_local cublasHandle_t handle = nullptr;
  if (!handle) TORCH_CUDABLAS_CHECK(cublasCreate(&handle));
  return handle;
}

}  // namespace at::cuda
