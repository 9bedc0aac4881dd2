// A cluster of stars under gravity. It is plain CUDA, and builds with NVIDIA's nvcc too.
#include <chrono>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <random>
#include <vector>

constexpr int stars = 4096;
constexpr int tile = 256;
constexpr int steps = 50;
constexpr float time_step = 0.002f;
constexpr float softening = 0.01f;  // added to squared distances, to tame close encounters
constexpr float mass = 1.0f / stars;

__global__ void accelerate(const float3* positions, float3* velocities) {
  __shared__ float3 others[tile];
  const int star = blockIdx.x * tile + threadIdx.x;
  const float3 here = positions[star];
  float3 pull = {0, 0, 0};
  for (int first = 0; first < stars; first += tile) {
    others[threadIdx.x] = positions[first + threadIdx.x];
    __syncthreads();
    for (const float3& other : others) {
      const float3 d = {other.x - here.x, other.y - here.y, other.z - here.z};
      const float closeness = rsqrtf(d.x * d.x + d.y * d.y + d.z * d.z + softening);
      const float weight = closeness * closeness * closeness;
      pull = {pull.x + weight * d.x, pull.y + weight * d.y, pull.z + weight * d.z};
    }
    __syncthreads();
  }
  velocities[star].x += time_step * mass * pull.x;
  velocities[star].y += time_step * mass * pull.y;
  velocities[star].z += time_step * mass * pull.z;
}

__global__ void drift(float3* positions, const float3* velocities) {
  const int star = blockIdx.x * tile + threadIdx.x;
  positions[star].x += 0.5f * time_step * velocities[star].x;
  positions[star].y += 0.5f * time_step * velocities[star].y;
  positions[star].z += 0.5f * time_step * velocities[star].z;
}

void check(cudaError_t error) {
  if (error == cudaSuccess) return;
  fprintf(stderr, "nbody: %s\n", cudaGetErrorString(error));
  exit(1);
}

struct Energy {
  double kinetic = 0, potential = 0;
};

Energy energy(const float3* positions, const float3* velocities) {
  Energy sum;
  for (int i = 0; i < stars; ++i) {
    const float3 p = positions[i], v = velocities[i];
    sum.kinetic += 0.5 * mass * (v.x * v.x + v.y * v.y + v.z * v.z);
    for (int j = 0; j < i; ++j) {
      const double x = p.x - positions[j].x, y = p.y - positions[j].y, z = p.z - positions[j].z;
      sum.potential -= mass * mass / std::sqrt(x * x + y * y + z * z + softening);
    }
  }
  return sum;
}

int main() {
  cudaDeviceProp device;
  check(cudaGetDeviceProperties(&device, 0));
  float3 *positions, *velocities;
  check(cudaMallocManaged(&positions, stars * sizeof(float3)));
  check(cudaMallocManaged(&velocities, stars * sizeof(float3)));
  std::mt19937 random(1);
  std::normal_distribution<float> spread(0, 0.5f);
  for (int i = 0; i < stars; ++i) {
    positions[i] = {spread(random), spread(random), spread(random)};
    velocities[i] = {0, 0, 0};
  }

  const Energy before = energy(positions, velocities);
  const auto start = std::chrono::steady_clock::now();
  for (int step = 0; step < steps; ++step) {
    drift<<<stars / tile, tile>>>(positions, velocities);
    accelerate<<<stars / tile, tile>>>(positions, velocities);
    drift<<<stars / tile, tile>>>(positions, velocities);
  }
  check(cudaDeviceSynchronize());
  const std::chrono::duration<double> taken = std::chrono::steady_clock::now() - start;
  const Energy after = energy(positions, velocities);
  check(cudaFree(positions));
  check(cudaFree(velocities));

  // The stars start at rest, so all that they gain must come from falling.
  const double error = std::abs((before.potential - after.potential) / after.kinetic - 1);
  printf("%d steps of %d stars took %.2f s on %s\n", steps, stars, taken.count(), device.name);
  printf("Energy is conserved to %.1e of what the stars gained\n", error);
  return error < 1e-3 ? 0 : 1;
}
