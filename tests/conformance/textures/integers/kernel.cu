// Integer texels as they are, normalised, and normalised with filtering.

#include "../places.h"

template <class Texel>
__global__ void elements(Texel* out, cudaTextureObject_t texture) {
  out[threadIdx.x] = tex2D<Texel>(texture, place(0, -1, 8), place(1, -1, 6));
}

__global__ void fractions(float4* out, cudaTextureObject_t point, cudaTextureObject_t blended) {
  const float x = place(0, -1, 8), y = place(1, -1, 6);
  out[2 * threadIdx.x] = tex2D<float4>(point, x, y);
  out[2 * threadIdx.x + 1] = tex2D<float4>(blended, x, y);
}
