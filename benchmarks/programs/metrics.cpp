// What a meter and a trace add to a launch. Give "cuda" to measure on the first GPU.

#include <fmt/format.h>

#include "lanewise/lanewise.h"
#include "on_device.h"
#include "timing.h"

namespace lanewise::benchmarks {
namespace {

constexpr int launches = 50;
constexpr int block = 32;
constexpr const char* source = R"(
    __global__ void iterate(float* x, int rounds) {
      float value = x[blockIdx.x * blockDim.x + threadIdx.x];
      for (int i = 0; i < rounds; ++i) value = value * 0.5f + 1;
      x[blockIdx.x * blockDim.x + threadIdx.x] = value;
    })";

void measure(const Kernel& kernel, double wanted_microseconds, bool waits_for_each) {
  const Device device = kernel.device();
  const int blocks = device.properties().processors;
  const Buffer<float> x = device.zeros<float>(blocks * block);
  int rounds = 10'000;
  const auto plain = [&] {
    return microseconds([&] {
             for (int i = 0; i < launches; ++i) {
               kernel.launch({blocks, block}, x, rounds);
               if (waits_for_each) device.default_stream().synchronize();
             }
             device.default_stream().synchronize();
           }) /
           launches;
  };
  for (int i = 0; i < 3; ++i) {
    rounds = static_cast<int>(rounds * wanted_microseconds / medians(3, plain)[0]);
  }
  const auto metered = [&] {
    const Meter meter(device);
    return plain();
  };
  const auto traced = [&] {
    const Trace trace;
    return plain();
  };
  const auto [off, with_meter, with_trace] = medians(21, plain, metered, traced);
  fmt::print("{:<14}{:>10.1f}{:>+9.1f}%{:>+9.1f}%\n", waits_for_each ? "one by one" : "queued", off,
             100 * (with_meter / off - 1), 100 * (with_trace / off - 1));
}

void run(const Device& device) {
  const Kernel kernel = device.compile(source).kernel("iterate");
  fmt::print("Microseconds for each launch on {}\n{:<14}{:>10}{:>10}{:>10}\n",
             device.properties().name, "launches", "off", "meter", "trace");
  for (const bool waits_for_each : {false, true}) {
    for (const double wanted : {100, 300}) measure(kernel, wanted, waits_for_each);
  }
}

}  // namespace
}  // namespace lanewise::benchmarks

int main(int argc, char** argv) {
  return lanewise::benchmarks::run_on_device(argc, argv, lanewise::benchmarks::run);
}
