// A direction chooses a cubemap's face, and the place on it.

#include "../places.h"

__global__ void sample(float2* out, cudaTextureObject_t cube, cudaTextureObject_t cubes) {
  const float x = place(0, -2, 2), y = place(1, -2, 2), z = place(2, -2, 2);
  out[threadIdx.x] = {texCubemap<float>(cube, x, y, z),
                      texCubemapLayered<float>(cubes, x, y, z, threadIdx.x % 2)};
}
