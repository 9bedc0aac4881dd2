// Textures over ordinary memory, linear and pitched, see what earlier launches wrote there.

#include "../places.h"

__global__ void square(float* values) { values[threadIdx.x] *= values[threadIdx.x]; }

__global__ void fetch(float* out, cudaTextureObject_t values, cudaTextureObject_t bytes) {
  const int i = threadIdx.x;
  out[i] = tex1Dfetch<float>(values, 99 - 2 * i) + tex1Dfetch<unsigned char>(bytes, i - 3);
}

__global__ void sample(float* out, cudaTextureObject_t image) {
  out[threadIdx.x] = tex2D<float>(image, place(0, -1, 15), place(1, -1, 5));
}
