// Texture and surface references, and other calls that CUDA has removed.
// FLAGS: -arch=sm_35
#include "check.h"

texture<int> line;
texture<unsigned char, 2, cudaReadModeNormalizedFloat> plane;
surface<void, 2> canvas;

__device__ int fetch(texture<int> from, int i) { return tex1Dfetch(from, i); }
__global__ void read_line(int* out) { out[threadIdx.x] = fetch(line, threadIdx.x); }
__global__ void sample(float* out, float x) { *out = tex2D(plane, x, 0.5f); }
__global__ void paint() { surf2Dwrite<unsigned char>(255, canvas, 1, 0); }

int main() {
  int *in, *out = managed<int>(2);
  const int numbers[] = {5, 6};
  OK(cudaMalloc(&in, sizeof numbers));
  OK(cudaMemcpy(in, numbers, sizeof numbers, cudaMemcpyHostToDevice));
  OK(cudaBindTexture(nullptr, line, in));
  read_line<<<1, 2>>>(out);
  OK(cudaThreadSynchronize());
  CHECK(out[0] == 5 && out[1] == 6);
  OK(cudaUnbindTexture(line));

  cudaArray_t array;
  const unsigned char texels[] = {0, 51, 102, 153, 204, 255};
  OK(cudaMallocArray(&array, &plane.channelDesc, 3, 2, cudaArraySurfaceLoadStore));
  OK(cudaMemcpyToArray(array, 0, 0, texels, sizeof texels, cudaMemcpyHostToDevice));
  OK(cudaBindTextureToArray(plane, array));
  float* seen = managed<float>(3);
  sample<<<1, 1>>>(seen, 1.0f);
  plane.filterMode = cudaFilterModeLinear;  // after binding
  sample<<<1, 1>>>(seen + 1, 1.0f);
  OK(cudaBindSurfaceToArray(canvas, array));
  paint<<<1, 1>>>();
  sample<<<1, 1>>>(seen + 2, 1.5f);
  unsigned char part[3];
  OK(cudaMemcpyFromArray(part, array, 1, 0, 3, cudaMemcpyDeviceToHost));
  OK(cudaThreadSynchronize());
  CHECK(seen[0] == 0.2f && fabsf(seen[1] - 0.1f) < 1e-4f && seen[2] == 1);
  CHECK(part[0] == 255 && part[1] == 102 && part[2] == 153);

  cudaDeviceProp properties;
  OK(cudaGetDeviceProperties(&properties, 0));
  CHECK(properties.clockRate > 0 && properties.deviceOverlap);
  OK(cudaMemPrefetchAsync(out, 8, cudaCpuDeviceId));
  OK(cudaThreadExit());
  return report();
}
