// Coordinates that are the same on every device.
#pragma once

__device__ inline unsigned scramble(unsigned x) {
  x = (x ^ x >> 16) * 0x45d9f3bu;
  x = (x ^ x >> 16) * 0x45d9f3bu;
  return x ^ x >> 16;
}

// One for each thread and `axis`, in [low, high).
__device__ inline float place(int axis, float low, float high) {
  const float share = (scramble(8 * threadIdx.x + axis + 1) >> 8) * 0x1p-24f;
  return fmaf(share, high - low, low);
}
