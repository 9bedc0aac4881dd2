// Every address mode, with both filters, inside, outside and at coordinates that are no numbers.

#include "../places.h"

__device__ float coordinate(int axis, float size) {
  const float odd[] = {0.0f, -0.0f, 1.0f, -1.0f, 2.0f, -1e-9f, 3e9f, -3e9f, INFINITY, -INFINITY,
                       __int_as_float(0x7fffffff)};
  if (threadIdx.x < 11 * 11) return size * odd[axis == 0 ? threadIdx.x % 11 : threadIdx.x / 11];
  return size * place(axis, -1.5f, 2.5f);
}

__global__ void sample(float* out, cudaTextureObject_t point, cudaTextureObject_t blended,
                       float width, float height) {
  const float x = coordinate(0, width), y = coordinate(1, height);
  out[threadIdx.x] = tex2D<float>(point, x, y);
  tex2D(out + blockDim.x + threadIdx.x, blended, x, y);
}
