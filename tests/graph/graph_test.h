#pragma once

#include <vector>

#include "support/device_test.h"

namespace lanewise::test {

// An empty graph, two kernels, the ramp `x` and the zeros `y`.
class GraphTest : public DeviceTest {
 protected:
  static constexpr int n = 1000;
  static constexpr LaunchConfig each{ceil_div(n, 128), 128};
  static constexpr const char* source = R"(
      __global__ void scale(float* to, const float* from, float factor, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) to[i] = from[i] * factor;
      }
      __global__ void add(float* to, const float* from, int n) {
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        if (i < n) to[i] += from[i];
      })";

  static std::vector<float> ramp(float step) {
    std::vector<float> values(n);
    for (int i = 0; i < n; ++i) values[i] = step * static_cast<float>(i);
    return values;
  }

  // Members are made before a test is skipped for want of a GPU.
  static Device usable_device() { return Device::cuda_count() > 0 ? device() : Device::cpu(); }

  Graph graph{usable_device()};
  const Program program = usable_device().compile(source);
  const Kernel scale = program.kernel("scale"), add = program.kernel("add");
  const Buffer<float> x = usable_device().upload(ramp(1)), y = usable_device().zeros<float>(n);
};

}  // namespace lanewise::test
