// The three kinds of scheduling, on three kinds of grid. Give "cuda" to measure on the first GPU.

#include <fmt/format.h>

#include "lanewise/lanewise.h"
#include "on_device.h"
#include "timing.h"

namespace lanewise::benchmarks {
namespace {

constexpr const char* source = R"(
    // Each block refines one tile, as many times as the tile asks for.
    __global__ void refine(float* x, const int* rounds) {
      int count = rounds[blockIdx.x];
      if (count == 0) return;
      float& cell = x[blockIdx.x * blockDim.x + threadIdx.x];
      float value = cell;
      for (int i = 0; i < count; ++i) value = value * 0.5f + 1;
      cell = value;
    })";

void measure(const Kernel& kernel, const char* name, int blocks, int block, auto rounds_of) {
  const Device device = kernel.device();
  std::vector<int> counts(blocks);
  for (int i = 0; i < blocks; ++i) counts[i] = rounds_of(i);
  const Buffer<int> rounds = device.upload(counts);
  const Buffer<float> x = device.zeros<float>(static_cast<std::size_t>(blocks) * block);
  const auto trial = [&](const char* hint) {
    return [&, hint] {
      const Launch launch = kernel.with(hint).prepare({blocks, block}, x, rounds);
      return microseconds([&] {
        launch.run();
        device.default_stream().synchronize();
      });
    };
  };
  const auto [standard, persistent, dynamic] = medians(
      31, trial("scheduling=default"), trial("scheduling=persistent"), trial("scheduling=dynamic"));
  fmt::print("{:<40}{:>10.1f}{:>12.1f}{:>10.1f}\n", name, standard, persistent, dynamic);
}

void run(const Device& device) {
  const Kernel kernel = device.compile(source).kernel("refine");
  fmt::print("Microseconds on {}\n{:<40}{:>10}{:>12}{:>10}\n", device.properties().name, "grid",
             "default", "persistent", "dynamic");
  measure(kernel, "8,192 equal blocks", 8192, 256, [](int) { return 100; });
  measure(kernel, "262,144 blocks, 1 in 101 with work", 1 << 18, 64,
          [](int i) { return i % 101 == 0 ? 20 : 0; });
  measure(kernel, "8,192 blocks, 16 heavy neighbours", 8192, 256,
          [](int i) { return i / 16 == 100 ? 40'000 : 1; });
}

}  // namespace
}  // namespace lanewise::benchmarks

int main(int argc, char** argv) {
  return lanewise::benchmarks::run_on_device(argc, argv, lanewise::benchmarks::run);
}
