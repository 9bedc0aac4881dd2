// Kernels in several streams wait for each other, with more of them than the CPU has threads.
// ENV: LANEWISE_THREADS=1
#include "check.h"

__global__ void take_turn(volatile int* turn, int own) {
  while (*turn != own) {
  }
  *turn = own + 1;
}

int main() {
  int* turn = managed<int>(1);
  take_turn<<<1, 1>>>(turn, 0);  // a GPU waits for all work when it loads a kernel
  OK(cudaDeviceSynchronize());
  cudaStream_t streams[3];
  for (cudaStream_t& stream : streams) OK(cudaStreamCreate(&stream));
  for (int i = 0; i < 3; ++i) take_turn<<<1, 1, 0, streams[i]>>>(turn, 3 - i);
  OK(cudaDeviceSynchronize());
  CHECK(*turn == 4);
  return report();
}
