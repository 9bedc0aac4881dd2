#ifndef STREAM
#define STREAM cudaStreamFireAndForget
#endif

__global__ void scale(const float* in, float* out, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = 2.0f * in[i];
}

__global__ void for_each_segment(int segments, const int* offsets, const float* in, float* out) {
  int segment = blockIdx.x * blockDim.x + threadIdx.x;
  if (segment >= segments) return;
  int first = offsets[segment];
  int count = offsets[segment + 1] - first;
  scale<<<(count + 63) / 64, 64, 0, STREAM>>>(in + first, out + first, count);
}
