// What a launch costs on the CPU, from submit to finish, and what the workers cost when idle.

#include <fmt/format.h>

#include <ctime>
#include <thread>

#include "lanewise/lanewise.h"
#include "timing.h"

namespace lanewise::benchmarks {
namespace {

constexpr int block = 256;
constexpr int most_blocks = 4096;

void time_launches(const Kernel& kernel, const Buffer<float>& x, int blocks) {
  const Stream& stream = kernel.device().default_stream();
  const LaunchConfig config{blocks, block};
  const Launch prepared = kernel.prepare(config, x, 0.5F);
  const Launch alone = kernel.with("threads=1").prepare(config, x, 0.5F);
  const auto trial = [&](auto submit) {
    return [=, &stream] {
      constexpr int repeats = 50;
      return microseconds([&] {
               for (int i = 0; i < repeats; ++i) {
                 submit();
                 stream.synchronize();
               }
             }) /
             repeats;
    };
  };
  const auto [plain, ready, serial] =
      medians(101, trial([&] { kernel.launch(config, x, 0.5F); }), trial([&] { prepared.run(); }),
              trial([&] { alone.run(); }));
  fmt::print("{:>8}{:>12.3f}{:>12.3f}{:>12.3f}\n", blocks, plain, ready, serial);
}

void run() {
  const Device device = Device::cpu();
  const Kernel kernel = device
                            .compile(R"(__global__ void add(float* x, float a) {
                                          x[blockIdx.x * blockDim.x + threadIdx.x] += a;
                                        })")
                            .kernel("add");
  const Buffer<float> x = device.zeros<float>(most_blocks * block);
  fmt::print("{}, {} threads; median microseconds\n{:>8}{:>12}{:>12}{:>12}\n",
             device.properties().name, device.properties().processors, "blocks", "launch",
             "prepared", "one thread");
  for (int blocks = 1; blocks <= most_blocks; blocks *= 4) time_launches(kernel, x, blocks);

  const std::clock_t before = std::clock();
  std::this_thread::sleep_for(std::chrono::seconds(1));
  fmt::print("processor time in the idle second after a launch: {:.2f} ms\n",
             1e3 * static_cast<double>(std::clock() - before) / CLOCKS_PER_SEC);
}

}  // namespace
}  // namespace lanewise::benchmarks

int main() try { lanewise::benchmarks::run(); } catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 2;
}
