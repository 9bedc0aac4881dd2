// Graphs with conditions, memory, children, constants and disabled nodes.
#include "check.h"

__constant__ int step;

__global__ void advance(int* value) { *value += step; }
__global__ void repeat_below(cudaGraphConditionalHandle handle, const int* value, int limit) {
  cudaGraphSetConditional(handle, *value < limit);
}

cudaGraphExec_t instantiate(cudaGraph_t graph) {
  cudaGraphExec_t executable;
  OK(cudaGraphInstantiate(&executable, graph));
  return executable;
}

void run(cudaGraphExec_t executable) {
  OK(cudaGraphLaunch(executable, nullptr));
  OK(cudaDeviceSynchronize());
}

int main() {
  cudaStream_t stream;
  OK(cudaStreamCreate(&stream));
  int *value = managed<int>(1), *steps;
  OK(cudaMallocHost(&steps, 2 * sizeof(int)));
  steps[0] = 1, steps[1] = 10;

  cudaGraph_t twice;
  int* temporary;
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  OK(cudaMallocAsync(&temporary, sizeof(int), stream));
  OK(cudaMemcpyAsync(temporary, value, sizeof(int), cudaMemcpyDefault, stream));
  for (int i : {0, 1}) {
    OK(cudaMemcpyToSymbolAsync(step, steps + i, sizeof(int), 0, cudaMemcpyDefault, stream));
    advance<<<1, 1, 0, stream>>>(temporary);
  }
  OK(cudaMemcpyAsync(value, temporary, sizeof(int), cudaMemcpyDefault, stream));
  OK(cudaFreeAsync(temporary, stream));
  OK(cudaStreamEndCapture(stream, &twice));
  const cudaGraphExec_t both = instantiate(twice);
  run(both);
  steps[1] = 20;
  run(both);
  CHECK(*value == 32);

  cudaGraphNode_t nodes[8];
  size_t count = 8;
  cudaKernelNodeParams launch;
  OK(cudaGraphGetNodes(twice, nodes, &count));
  OK(cudaGraphKernelNodeGetParams(nodes[3], &launch));
  CHECK(count == 8 && launch.func == (void*)advance && *(int**)launch.kernelParams[0] == temporary);
  OK(cudaGraphNodeSetEnabled(both, nodes[3], 0));
  run(both);
  CHECK(*value == 52);

  cudaGraph_t outer, parent;
  cudaGraphNode_t node;
  cudaGraphNodeParams loop = {cudaGraphNodeTypeConditional};
  OK(cudaGraphCreate(&outer, 0));
  OK(cudaGraphConditionalHandleCreate(&loop.conditional.handle, outer, 1, cudaGraphCondAssignDefault));
  loop.conditional.type = cudaGraphCondTypeWhile;
  loop.conditional.size = 1;
  OK(cudaGraphAddNode(&node, outer, nullptr, 0, &loop));
  OK(cudaStreamBeginCaptureToGraph(stream, loop.conditional.phGraph_out[0], nullptr, nullptr, 0,
                                   cudaStreamCaptureModeGlobal));
  advance<<<1, 1, 0, stream>>>(value);
  repeat_below<<<1, 1, 0, stream>>>(loop.conditional.handle, value, 100);
  OK(cudaStreamEndCapture(stream, nullptr));
  OK(cudaGraphCreate(&parent, 0));
  OK(cudaGraphAddChildGraphNode(&node, parent, nullptr, 0, outer));
  OK(cudaGraphDestroy(outer));
  const cudaGraphExec_t looping = instantiate(parent);
  run(looping);
  CHECK(*value == 112);
  run(looping);
  CHECK(*value == 132);

  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  FAILS(cudaErrorStreamCaptureImplicit, cudaMemsetAsync(value, 0, 4));
  FAILS(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &outer));
  OK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
  FAILS(cudaErrorStreamCaptureUnsupported, cudaMalloc(&temporary, 4));
  FAILS(cudaErrorStreamCaptureInvalidated, cudaStreamEndCapture(stream, &outer));
  return report();
}
