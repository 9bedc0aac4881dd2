// Linear filtering of floats and halves of very different sizes, in one to three dimensions.

#include "../places.h"

struct Textures {
  cudaTextureObject_t line, plane, volume;
};

__global__ void sample(float* out, Textures textures) {
  const float x = place(0, -1, 9), y = place(1, -1, 7), z = place(2, -1, 5);
  const float2 pair = tex2D<float2>(textures.plane, x, y);
  float* own = out + 4 * threadIdx.x;
  own[0] = tex1D<float>(textures.line, 5 * x);
  own[1] = pair.x;
  own[2] = pair.y;
  own[3] = tex3D<float>(textures.volume, x, y, z);
}
