// What a replay saves without fusion. Give "cuda" to measure on the first GPU.

#include <fmt/format.h>

#include "lanewise/lanewise.h"
#include "on_device.h"
#include "timing.h"

namespace lanewise::benchmarks {
namespace {

constexpr int block = 32;
constexpr const char* source = R"(
    __global__ void iterate(float* x, float factor, int rounds) {
      float value = x[threadIdx.x];
      for (int i = 0; i < rounds; ++i) value = value * factor + 1;
      x[threadIdx.x] = value;
    })";

// `launches` single blocks, dealt out to chains that do not depend on each other.
void measure(const Kernel& kernel, int launches, int chains, int rounds) {
  const Device device = kernel.device();
  const Stream& stream = device.default_stream();
  const Buffer<float> x = device.zeros<float>(chains * block);
  Graph graph(device);
  const Parameter<float> factor = graph.parameter(0.5F);
  const auto submit = [&] {
    for (int i = 0; i < launches; ++i) {
      kernel.launch({1, block}, x.slice(i % chains * block, block), factor, rounds);
    }
  };
  graph.record(submit);
  const Executable executable = graph.compile({.fuse = false});
  float value = 0.5F;
  const auto trial = [&](auto work) {
    return [=, &stream] {
      return microseconds([&] {
        work();
        stream.synchronize();
      });
    };
  };
  const auto [plain, replayed, updated] =
      medians(201, trial(submit), trial([&] { executable.run(); }), trial([&] {
                executable.set(factor, value = -value);
                executable.run();
              }));
  fmt::print("{:>10}{:>8}{:>8}{:>10.1f}{:>10.1f}{:>14.1f}\n", launches, chains, rounds, plain,
             replayed, updated);
}

void run(const Device& device) {
  const Kernel kernel = device.compile(source).kernel("iterate");
  fmt::print("Microseconds on {}\n{:>10}{:>8}{:>8}{:>10}{:>10}{:>14}\n", device.properties().name,
             "launches", "chains", "rounds", "stream", "replay", "set, replay");
  for (const int launches : {1, 2, 4, 100}) measure(kernel, launches, 1, 1);
  for (const int chains : {1, 8}) measure(kernel, 8, chains, 50'000);
}

}  // namespace
}  // namespace lanewise::benchmarks

int main(int argc, char** argv) {
  return lanewise::benchmarks::run_on_device(argc, argv, lanewise::benchmarks::run);
}
