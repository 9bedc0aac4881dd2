__global__ void sum_blocks(const int* in, int* sums) {
  __shared__ int partial[256];
  partial[threadIdx.x] = in[blockIdx.x * 256 + threadIdx.x];
  __syncthreads();
  for (int half = 128; half > 0; half /= 2) {
    if (threadIdx.x < half) partial[threadIdx.x] += partial[threadIdx.x + half];
    __syncthreads();
  }
  if (threadIdx.x == 0) sums[blockIdx.x] = partial[0];
}

__global__ void for_each_part(int blocks, const int* in, int* sums) {
  int first = threadIdx.x * blocks;
  sum_blocks<<<blocks, 256, 0, cudaStreamFireAndForget>>>(in + first * 256, sums + first);
}
