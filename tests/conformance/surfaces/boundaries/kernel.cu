// Reads of every size in and around surfaces, and writes, in the modes that do not trap.

template <cudaSurfaceBoundaryMode mode>
__global__ void read(uint4* out, cudaSurfaceObject_t plane, cudaSurfaceObject_t volume) {
  const int x = int(threadIdx.x) - 2, y = int(threadIdx.y) - 1;
  uint4* own = out + 3 * (threadIdx.y * blockDim.x + threadIdx.x);
  const uint2 pair = surf2Dread<uint2>(plane, 8 * x, y, mode);
  own[0] = make_uint4(surf2Dread<unsigned char>(plane, 5 * x, y, mode),
                      surf2Dread<unsigned short>(plane, 6 * x, y, mode), pair.x, pair.y);
  surf2Dread(own + 1, plane, 16 * x, y, mode);
  own[2].x = surf3Dread<unsigned>(volume, 4 * x, y, x - y, mode);
}

// Clamped writes that meet in one texel agree on its value.
__global__ void write(cudaSurfaceObject_t plane, cudaSurfaceObject_t volume) {
  const int x = int(threadIdx.x) - 2, y = int(threadIdx.y) - 1;
  surf2Dwrite(short(100 * x + y), plane, 6 * x, y, cudaBoundaryModeZero);
  if (x < 0) surf3Dwrite(7u, volume, 4 * x, 9, y, cudaBoundaryModeClamp);
}
