__global__ void descend(unsigned* data, int level, int levels) {
  data[threadIdx.x] = level == 0 ? threadIdx.x : data[threadIdx.x] * 3 + level;
  __syncthreads();
  if (threadIdx.x == 0 && level + 1 < levels) descend<<<1, blockDim.x>>>(data, level + 1, levels);
}
