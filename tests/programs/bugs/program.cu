// Bugs that only a whole program has.
#include <cstdio>
#include <cstring>

#include "bugs.h"

__global__ void produce(int* out) { out[threadIdx.x] = threadIdx.x + 1; }
__global__ void consume(int* out, const int* in) { out[threadIdx.x] = in[threadIdx.x]; }

struct Stream {
  Stream() { cudaStreamCreateWithFlags(&handle, cudaStreamNonBlocking); }
  ~Stream() { cudaStreamDestroy(handle); }
  operator cudaStream_t() const { return handle; }

  void wait_for(cudaStream_t other) const {
    cudaEvent_t event;
    cudaEventCreate(&event);
    cudaEventRecord(event, other);
    cudaStreamWaitEvent(handle, event);
    cudaEventDestroy(event);
  }

  cudaStream_t handle;
};

BUG(missing_event, "stream-race") {
  const Array middle(32), out(32);
  const Stream first, second;
  produce<<<1, 32, 0, first>>>(middle);
  if (fixed) second.wait_for(first);
  consume<<<1, 32, 0, second>>>(out, middle);  // here: missing_event
}

BUG(event_too_early, "stream-race") {
  const Array middle(32), out(32);
  const Stream first, second;
  if (!fixed) second.wait_for(first);
  cudaMemsetAsync(middle, 1, 128, first);
  if (fixed) second.wait_for(first);
  consume<<<1, 32, 0, second>>>(out, middle);  // here: event_too_early
}

BUG(overlapping_chunks, "stream-race") {
  const Array out(64);
  const Stream first, second;
  produce<<<1, 32, 0, first>>>(out);
  produce<<<1, 32, 0, second>>>(out + (fixed ? 32 : 31));  // here: overlapping_chunks
}

BUG(copy_beside_nonblocking_stream, "stream-race") {
  const Array data(32);
  cudaStream_t stream;
  cudaStreamCreateWithFlags(&stream, fixed ? cudaStreamDefault : cudaStreamNonBlocking);
  produce<<<1, 32, 0, stream>>>(data);
  int values[32];
  cudaMemcpy(values, data, sizeof values, cudaMemcpyDeviceToHost);  // here: copy_beside_nonblocking_stream
  cudaStreamDestroy(stream);
}

BUG(missing_graph_edge, "stream-race") {
  const Array middle(32), out(32);
  const Stream first, second;
  cudaStreamBeginCapture(first, cudaStreamCaptureModeGlobal);
  second.wait_for(first);
  produce<<<1, 32, 0, first>>>(middle);
  if (fixed) second.wait_for(first);
  consume<<<1, 32, 0, second>>>(out, middle);
  first.wait_for(second);
  cudaGraph_t graph;
  cudaStreamEndCapture(first, &graph);
  cudaGraphExec_t executable;
  cudaGraphInstantiate(&executable, graph, 0);
  cudaGraphLaunch(executable, first);  // here: missing_graph_edge
  cudaStreamSynchronize(first);
  cudaGraphExecDestroy(executable);
  cudaGraphDestroy(graph);
}

BUG(managed_read_early, "host-race") {
  int* data = nullptr;
  cudaMallocManaged(&data, 128);
  produce<<<1, 32>>>(data);
  if (fixed) cudaDeviceSynchronize();
  printf("%d\n", data[5]);  // here: managed_read_early
  cudaFree(data);
}

BUG(download_read_early, "host-race") {
  const Array data(1 << 16);
  const Stream stream;
  int* pinned = nullptr;
  cudaMallocHost(&pinned, 4 << 16);
  cudaMemcpyAsync(pinned, data, 4 << 16, cudaMemcpyDeviceToHost, stream);
  if (fixed) cudaStreamSynchronize(stream);
  printf("%d\n", pinned[5000]);  // here: download_read_early
  cudaFreeHost(pinned);
}

BUG(upload_overwritten, "host-race") {
  const Array data(1 << 16);
  const Stream stream;
  int* pinned = nullptr;
  cudaMallocHost(&pinned, 4 << 16);
  for (int round = 0; round < 2; ++round) {
    memset(pinned, round, 4 << 16);  // here: upload_overwritten
    cudaMemcpyAsync(data, pinned, 4 << 16, cudaMemcpyHostToDevice, stream);
    if (fixed) cudaStreamSynchronize(stream);
  }
  cudaFreeHost(pinned);
}

BUG(host_reads_device_memory, "wrong-memory") {
  const Array data(32);
  produce<<<1, 32>>>(data);
  int values[32];
  cudaMemcpy(values, data, sizeof values, cudaMemcpyDeviceToHost);
  const volatile int* results = fixed ? values : data.data;
  printf("%d\n", results[3]);  // here: host_reads_device_memory
}

BUG(host_reads_freed_memory, "use-after-free") {
  int* pinned = nullptr;
  cudaMallocHost(&pinned, 128);
  *pinned = 1;
  if (!fixed) cudaFreeHost(pinned);
  printf("%d\n", *pinned);  // here: host_reads_freed_memory
  if (fixed) cudaFreeHost(pinned);
}

BUG(copy_from_freed_memory, "use-after-free") {
  int* data = Array(32);
  const Array other(32);
  int value = 0;
  cudaMemcpy(&value, fixed ? other.data : data, 4, cudaMemcpyDeviceToHost);  // here: copy_from_freed_memory
}

BUG(second_free, "use-after-free") {
  int* data = nullptr;
  cudaMalloc(&data, 128);
  cudaFree(data);
  if (!fixed) cudaFree(data);  // here: second_free
}

BUG(never_freed, "leak") {
  int* data = nullptr;
  cudaMalloc(&data, 128);  // here: never_freed
  if (fixed) cudaFree(data);
}

BUG(block_too_large, "unread-error") {
  const Array data(2048);
  produce<<<1, fixed ? 1024 : 2048>>>(data);  // here: block_too_large
}

BUG(copy_too_long, "unread-error") {
  const Array data(32);
  int values[64] = {};
  cudaMemcpy(data, values, fixed ? 128 : 256, cudaMemcpyHostToDevice);  // here: copy_too_long
}
