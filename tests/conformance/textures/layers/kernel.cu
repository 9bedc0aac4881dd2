// Layered textures, gathers, and levels and gradients where there is one level.

#include "../places.h"

__global__ void sample(float4* out, cudaTextureObject_t lines, cudaTextureObject_t planes,
                       cudaTextureObject_t pairs) {
  const float x = place(0, -1, 8), y = place(1, -1, 6);
  const int layer = int(threadIdx.x % 5) - 1;
  out[2 * threadIdx.x] = {tex1DLayered<float>(lines, x, layer),
                          tex2DLayered<float>(planes, x, y, layer),
                          tex2DLod<float>(pairs, x, y, layer),
                          tex2DGrad<float>(pairs, x, y, make_float2(2, 0), make_float2(0, y))};
  out[2 * threadIdx.x + 1] = tex2Dgather<float4>(pairs, x, y, threadIdx.x % 2);
}
