__global__ void scale(const float* in, float* out, int count) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i < count) out[i] = 2.0f * in[i];
}

__global__ void for_each_part(int count, const float* in, float* out) {
  int first = threadIdx.x * count;
  scale<<<(count + 255) / 256, 256, 0, cudaStreamFireAndForget>>>(in + first, out + first, count);
}
