// Bad pointers, sizes and handles get CUDA's errors, and leave the device usable.
#include "check.h"

__global__ void set(int* p) { *p = 1; }
__device__ int word;

int main() {
  int* p;
  int host[8];
  OK(cudaMalloc(&p, sizeof host));
  FAILS(cudaErrorInvalidValue, cudaMalloc((void**)nullptr, 4));
  FAILS(cudaErrorInvalidValue, cudaFree(p + 1));
  FAILS(cudaErrorInvalidValue, cudaFree(host));
  FAILS(cudaErrorInvalidValue, cudaFreeHost(p));
  FAILS(cudaErrorInvalidValue, cudaMemcpy(p + 1, host, sizeof host, cudaMemcpyHostToDevice));
  FAILS(cudaErrorInvalidValue, cudaMemcpy(p, nullptr, 4, cudaMemcpyHostToDevice));
  FAILS(cudaErrorInvalidValue, cudaMemcpy((void*)4096, p, 4, cudaMemcpyDeviceToHost));
  FAILS(cudaErrorInvalidValue, cudaMemcpy(host, p, ~size_t(0), cudaMemcpyDeviceToHost));
  FAILS(cudaErrorInvalidValue, cudaMemset(p, 0, sizeof host + 1));
  FAILS(cudaErrorInvalidValue, cudaMemset(nullptr, 0, 4));
  FAILS(cudaErrorInvalidPitchValue, cudaMemcpy2D(p, 4, host, 8, 8, 2, cudaMemcpyHostToDevice));
  FAILS(cudaErrorInvalidValue, cudaMemset2D(p, size_t(1) << 63, 0, 4, 3));
  FAILS(cudaErrorInvalidValue, cudaMemcpyToSymbol(word, host, 4, ~size_t(0)));
  FAILS(cudaErrorInvalidValue, cudaHostRegister((void*)4096, 4096, 0));
  size_t pitch;
  FAILS(cudaErrorMemoryAllocation, cudaMallocPitch(&p, &pitch, ~size_t(0), 2));

  cudaStream_t stream;
  cudaEvent_t event;
  cudaGraph_t graph;
  cudaGraphNode_t node;
  cudaGraphExec_t executable;
  OK(cudaStreamCreate(&stream));
  OK(cudaEventCreate(&event));
  OK(cudaGraphCreate(&graph, 0));
  OK(cudaGraphAddEmptyNode(&node, graph, nullptr, 0));
  OK(cudaGraphInstantiate(&executable, graph));
  OK(cudaStreamDestroy(stream));
  OK(cudaEventDestroy(event));
  OK(cudaGraphDestroy(graph));
  OK(cudaGraphExecDestroy(executable));
  FAILS(cudaErrorInvalidResourceHandle, cudaStreamSynchronize(stream));
  FAILS(cudaErrorInvalidResourceHandle, cudaStreamDestroy(stream));
  FAILS(cudaErrorInvalidResourceHandle, cudaEventRecord(event));
  FAILS(cudaErrorInvalidResourceHandle, cudaFreeArray((cudaArray_t)host));
  FAILS(cudaErrorInvalidValue, cudaGraphDestroy(graph));
  FAILS(cudaErrorInvalidValue, cudaGraphDestroyNode(node));
  FAILS(cudaErrorInvalidValue, cudaGraphLaunch(executable, nullptr));
  FAILS(cudaErrorInvalidValue, cudaDestroyTextureObject(12345));

  void* arguments[] = {&p};
  FAILS(cudaErrorInvalidDeviceFunction, cudaLaunchKernel((void*)report, 1, 1, arguments));
  FAILS(cudaErrorInvalidValue, cudaLaunchKernel(set, 1, 1, nullptr));
  FAILS(cudaErrorInvalidValue, cudaLaunchKernel(set, 1, 1, arguments, ~size_t(0)));
  FAILS(cudaErrorInvalidResourceHandle, cudaLaunchKernel(set, 1, 1, arguments, 0, stream));
  cudaIpcMemHandle_t shared;
  FAILS(cudaErrorNotSupported, cudaIpcGetMemHandle(&shared, p));

  set<<<1, 1>>>(p);
  OK(cudaMemcpy(host, p, 4, cudaMemcpyDeviceToHost));
  CHECK(host[0] == 1);
  return report();
}
