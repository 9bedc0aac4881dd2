// Inputs that need no file.
#pragma once

__device__ inline unsigned scramble(unsigned x) {
  x = (x + 0x9e3779b9) * 0x85ebca6b;
  x = (x ^ x >> 15) * 0xc2b2ae35;
  return x ^ x >> 13;
}

// From -1 to 1.
__device__ inline float scrambled_float(unsigned x) { return int(scramble(x)) * 0x1p-31f; }

__device__ inline int thread_number() { return blockIdx.x * blockDim.x + threadIdx.x; }
