// Each device has its own variables and streams, and peers copy and wait for each other.
// ENV: LANEWISE_CPU_DEVICES=3
#include <vector>

#include "check.h"

__device__ int offset = 100;
__managed__ int launches;

__global__ void add(int* values) {
  values[threadIdx.x] += offset;
  if (threadIdx.x == 0) atomicAdd_system(&launches, 1);
}

int main() {
  int count;
  OK(cudaGetDeviceCount(&count));
  CHECK(count == 3 || getenv("LANEWISE_DEVICE")[1] == 'u');
  std::vector<int*> values(count);
  std::vector<cudaEvent_t> done(count);
  int sum = 0;
  for (int device = 0; device < count; ++device) {
    OK(cudaSetDevice(device));
    OK(cudaMalloc(&values[device], 32 * sizeof(int)));
    OK(cudaEventCreate(&done[device]));
    if (device == 0) {
      OK(cudaMemset(values[0], 0, 32 * sizeof(int)));
    } else {
      OK(cudaMemcpyToSymbol(offset, &device, sizeof device));
      OK(cudaStreamWaitEvent(nullptr, done[device - 1]));
      OK(cudaMemcpyPeerAsync(values[device], device, values[device - 1], device - 1, 128));
      FAILS(cudaErrorInvalidResourceHandle, cudaEventRecord(done[0]));
    }
    add<<<1, 32>>>(values[device]);
    OK(cudaEventRecord(done[device]));
    sum += device == 0 ? 100 : device;
    cudaPointerAttributes attributes;
    OK(cudaPointerGetAttributes(&attributes, values[device] + 5));
    CHECK(attributes.device == device);
  }
  int last;
  OK(cudaMemcpy(&last, values.back() + 31, sizeof last, cudaMemcpyDeviceToHost));
  CHECK(last == sum && launches == count);

  int can_reach;
  OK(cudaDeviceCanAccessPeer(&can_reach, count - 1, 0));
  if (can_reach) {
    FAILS(cudaErrorPeerAccessNotEnabled, cudaDeviceDisablePeerAccess(0));
    OK(cudaDeviceEnablePeerAccess(0, 0));
    FAILS(cudaErrorPeerAccessAlreadyEnabled, cudaDeviceEnablePeerAccess(0, 0));
  }

  OK(cudaDeviceReset());
  OK(cudaMemcpyFromSymbol(&last, offset, sizeof last));
  CHECK(last == 100);
  FAILS(cudaErrorInvalidValue, cudaFree(values.back()));
  return report();
}
