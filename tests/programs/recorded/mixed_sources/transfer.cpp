// Plain C++ that calls the runtime API.
#include <cuda_runtime.h>
#include <numeric>
#include <vector>

#ifdef __CUDACC__
#error "a .cpp file goes to the host compiler"
#endif

int* upload_range(int count) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), 1);
  int* device = nullptr;
  cudaMalloc(&device, count * sizeof(int));
  cudaMemcpy(device, values.data(), count * sizeof(int), cudaMemcpyHostToDevice);
  return device;
}

void download(int* host, const int* device, int count) {
  cudaMemcpy(host, device, count * sizeof(int), cudaMemcpyDeviceToHost);
}
