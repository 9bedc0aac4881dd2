// Built once with: lanewise nvcc -O2 -c format_1.cu
#include <cstdio>

struct Span {
  int* data;
  int size;
};
__constant__ int step = 2;
__managed__ int total;
texture<float> halves;

template <class T>
__global__ void count(Span span, T* fetched) {
  span.data[threadIdx.x] = threadIdx.x * step + 1;
  atomicAdd(&total, threadIdx.x < 21 ? 2 : 0);
  if (threadIdx.x == 0) *fetched = tex1Dfetch(halves, 1);
}

int main() {
  Span span{nullptr, 32};
  float* values;
  if (cudaMallocManaged(&span.data, 128) || cudaMallocManaged(&values, 12)) return 1;
  values[1] = 7.5f;
  if (cudaBindTexture(nullptr, halves, values, 8)) return 1;
  count<<<1, span.size>>>(span, values + 2);
  if (cudaDeviceSynchronize()) return 1;
  printf("%d %d %g\n", span.data[31], total, values[2]);
}
