// Prints the microseconds that the host spends on a launch, and on a launch that it waits for.
#include <algorithm>
#include <chrono>
#include <cstdio>
#include <vector>

__global__ void add(float* x, float a, int n) {
  if (threadIdx.x < n) x[threadIdx.x] += a;
}

constexpr int rounds = 101;
constexpr int launches = 500;  // too few to fill a GPU's queue

template <class Step>
double median_microseconds(Step step) {
  std::vector<double> times;
  for (int round = 0; round < rounds; ++round) {
    const auto start = std::chrono::steady_clock::now();
    for (int i = 0; i < launches; ++i) step();
    const std::chrono::duration<double, std::micro> taken =
        std::chrono::steady_clock::now() - start;
    times.push_back(taken.count() / launches);
    cudaDeviceSynchronize();
  }
  std::sort(times.begin(), times.end());
  return times[rounds / 2];
}

int main() {
  float *x, sum = 0;
  cudaMalloc(&x, 32 * sizeof(float));
  cudaMemset(x, 0, 32 * sizeof(float));
  const double alone = median_microseconds([&] { add<<<1, 32>>>(x, 1, 32); });
  const double with_wait = median_microseconds([&] {
    add<<<1, 32>>>(x, 1, 32);
    cudaDeviceSynchronize();
  });
  cudaMemcpy(&sum, x, sizeof sum, cudaMemcpyDeviceToHost);
  printf("%f %f\n", alone, with_wait);
  return sum != 2 * rounds * launches;
}
