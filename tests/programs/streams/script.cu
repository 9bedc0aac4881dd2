// Does what its arguments say, five numbers at a time: see test_stream_races.py.
#include <cstdlib>

__global__ void touch(char* data, int step, bool writes) {
  if (writes || data[threadIdx.x * step] == 77) data[threadIdx.x * step] = 1;
}

int main(int count, char** words) {
  char* data;
  cudaMalloc(&data, 4096);
  cudaMemset(data, 0, 4096);
  cudaStream_t streams[4] = {};
  cudaStreamCreate(&streams[1]);
  for (int i : {2, 3}) cudaStreamCreateWithFlags(&streams[i], cudaStreamNonBlocking);
  cudaEvent_t events[2];
  for (cudaEvent_t& event : events) cudaEventCreate(&event);
  cudaDeviceSynchronize();
  for (char** word = words + 1; word < words + count; word += 5) {
    const char action = *word[0];
    const cudaStream_t stream = streams[atoi(word[1])];
    const int first = atoi(word[2]), bytes = atoi(word[3]), step = atoi(word[4]);
    if (action == 'r' || action == 'w') touch<<<1, bytes, 0, stream>>>(data + first, step, action == 'w');
    if (action == 'f') cudaMemset2DAsync(data + first, step, 1, 1, bytes, stream);
    if (action == 'm') cudaEventRecord(events[first % 2], stream);
    if (action == 'a') cudaStreamWaitEvent(stream, events[first % 2]);
    if (action == 'e') cudaEventSynchronize(events[first % 2]);
    if (action == 's') cudaStreamSynchronize(stream);
  }
  cudaFree(data);
}
