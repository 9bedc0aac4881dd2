// Surfaces of every shape are written, and then read through surfaces and textures.

struct Surfaces {
  cudaSurfaceObject_t line, volume, lines, planes, cube;
};

__global__ void write(Surfaces to) {
  const int x = threadIdx.x, y = threadIdx.y, z = threadIdx.z;
  const float value = x * x + 0.5f * y - 3 * z;
  if (y == 0 && z == 0) surf1Dwrite(make_float2(value, -value), to.line, 8 * x);
  if (y == 0) surf1DLayeredwrite((signed char)(-x - z), to.lines, x, z);
  surf3Dwrite(value, to.volume, 4 * x, y, z);
  surf2DLayeredwrite(make_uchar4(x, y, z, 255), to.planes, 4 * x, y, z);
  surfCubemapwrite(value, to.cube, 4 * x, y, z);
}

__global__ void read(float4* out, Surfaces from, cudaTextureObject_t volume) {
  const int x = threadIdx.x, y = threadIdx.y, z = threadIdx.z;
  out[(z * 4 + y) * 4 + x] = {
      surf1Dread<float2>(from.line, 8 * y).y + surf1DLayeredread<signed char>(from.lines, y, z),
      float(surf2DLayeredread<uchar4>(from.planes, 4 * y, x, 5 - z).y),
      surfCubemapread<float>(from.cube, 4 * y, x, z), tex3D<float>(volume, x, y + 0.25f, z)};
}
