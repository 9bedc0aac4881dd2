// Random work on every kind of stream, ordered only by events and the legacy stream, must give what
// it gives one step after another. Some rounds go through a graph.
#include <algorithm>
#include <random>
#include <vector>

#include "check.h"

constexpr int size = 4096, buffers = 4;

__host__ __device__ unsigned mixed(unsigned a, unsigned b, int rounds) {
  for (int i = 0; i < rounds; ++i) a = a * 2654435761u + b + i;
  return a;
}
__global__ void mix(unsigned* to, const unsigned* from, int rounds) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  to[i] = mixed(to[i], from[i], rounds);
}

int main() {
  std::mt19937 random(2);
  cudaStream_t streams[5] = {nullptr, cudaStreamPerThread};
  OK(cudaStreamCreate(&streams[2]));
  for (int i : {3, 4}) OK(cudaStreamCreateWithFlags(&streams[i], cudaStreamNonBlocking));
  unsigned* data;
  OK(cudaMalloc(&data, buffers * size * sizeof *data));
  OK(cudaMemset(data, 0, buffers * size * sizeof *data));
  std::vector<unsigned> expected(buffers * size), result = expected;
  cudaEvent_t event;
  OK(cudaEventCreate(&event));
  const auto order = [&](int later, int earlier) {
    OK(cudaEventRecord(event, streams[earlier]));
    OK(cudaStreamWaitEvent(streams[later], event));
  };

  for (int round = 0; round < 12; ++round) {
    OK(cudaDeviceSynchronize());
    const bool is_captured = round % 3 == 2;
    if (is_captured) {
      OK(cudaStreamBeginCapture(streams[2], cudaStreamCaptureModeGlobal));
      for (int i : {3, 4}) order(i, 2);
    }
    std::vector<int> last_stream(buffers, -1);
    for (int step = 0; step < 40; ++step) {
      const int stream = is_captured ? 2 + random() % 3 : random() % 5;
      const int to = random() % buffers, from = random() % buffers, value = random() % 400;
      for (int buffer : {to, from}) {
        const int other = std::exchange(last_stream[buffer], stream);
        const bool is_implied = (other == 0 && stream < 3) || (stream == 0 && other < 3);
        if (other >= 0 && other != stream && !is_implied) order(stream, other);
      }
      unsigned *a = &expected[to * size], *b = &expected[from * size];
      if (value % 8 == 0) {
        OK(cudaMemsetAsync(data + to * size, value, size * 4, streams[stream]));
        std::fill_n(a, size, (value & 255) * 0x1010101u);
      } else if (value % 8 == 1 && to != from) {
        OK(cudaMemcpyAsync(data + to * size, data + from * size, size * 4, cudaMemcpyDefault,
                           streams[stream]));
        std::copy_n(b, size, a);
      } else {
        mix<<<size / 128, 128, 0, streams[stream]>>>(data + to * size, data + from * size, value);
        for (int i = 0; i < size; ++i) a[i] = mixed(a[i], b[i], value);
      }
    }
    if (is_captured) {
      for (int i : {3, 4}) order(2, i);
      cudaGraph_t graph;
      cudaGraphExec_t executable;
      OK(cudaStreamEndCapture(streams[2], &graph));
      OK(cudaGraphInstantiate(&executable, graph));
      OK(cudaGraphLaunch(executable, streams[3]));
      OK(cudaGraphExecDestroy(executable));
      OK(cudaGraphDestroy(graph));
    }
    OK(cudaDeviceSynchronize());
    OK(cudaMemcpy(result.data(), data, result.size() * 4, cudaMemcpyDeviceToHost));
    CHECK(result == expected);
  }
  return report();
}
