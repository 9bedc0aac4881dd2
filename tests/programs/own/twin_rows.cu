// Rows of a block that a kernel never tells apart.
#include "check.h"

__global__ void accumulate(int* sums, const int* terms, int n) {
  for (int i = 0; i < n; ++i) sums[threadIdx.x] += terms[i];
}

__global__ void count(int* sums) { atomicAdd(sums + threadIdx.x, 1); }

__global__ void fill_layers(int* cells) { cells[threadIdx.z * 4 + threadIdx.x] = threadIdx.z + 1; }

int main() {
  int *sums = managed<int>(32), *terms = managed<int>(1000);
  for (int i = 0; i < 1000; ++i) terms[i] = 2;
  accumulate<<<1, dim3(32, 4)>>>(sums, terms, 1000);
  count<<<1, dim3(32, 4, 2)>>>(sums);
  fill_layers<<<1, dim3(4, 3, 5)>>>(terms);
  OK(cudaDeviceSynchronize());
  for (int i = 0; i < 32; ++i) CHECK(sums[i] == 2000 + 8);
  for (int i = 0; i < 20; ++i) CHECK(terms[i] == i / 4 + 1);
  return report();
}
