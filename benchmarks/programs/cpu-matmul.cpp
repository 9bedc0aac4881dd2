// A float32 product beside oneDNN on its own threads, alone and between launches of a kernel.

#include <fmt/format.h>

#include <thread>

#include "lanewise/lanewise.h"
#include "on_device.h"
#include "onednn.h"
#include "timing.h"

namespace lanewise::benchmarks {
namespace {

constexpr const char* source = R"(
__global__ void halve(float* x) { x[blockIdx.x * blockDim.x + threadIdx.x] *= 0.5f; })";

void compare(const Device& device, const OneDnn& library, const Kernel& halve, std::int64_t n) {
  const Buffer<float> a = device.upload(std::vector<float>(n * n, 0.5F));
  const Buffer<float> b = device.upload(std::vector<float>(n * n, 0.25F));
  const Buffer<float> c = device.zeros<float>(n * n);
  const Stream& stream = device.default_stream();
  const auto ours = [&] { stream.matmul({n, n, n}, {a, b, c}); };
  const auto theirs = [&] {
    stream.synchronize();
    library.sgemm('N', 'N', n, n, n, 1, a.data(), n, b.data(), n, 0, c.data(), n);
  };
  const std::int64_t repeats = ceil_div(std::int64_t{1} << 31, n * n * n);
  const auto trial = [&](auto multiply, bool with_kernel) {
    return [=, &stream, &halve] {
      // Until the other side's threads have stopped spinning.
      std::this_thread::sleep_for(std::chrono::milliseconds(30));
      multiply();
      stream.synchronize();
      return microseconds([&] {
               for (std::int64_t i = 0; i < repeats; ++i) {
                 multiply();
                 if (with_kernel) halve.launch({.grid = n * n / 256, .block = 256}, c);
               }
               stream.synchronize();
             }) /
             repeats;
    };
  };
  const auto times =
      medians(7, trial(ours, false), trial(theirs, false), trial(ours, true), trial(theirs, true));
  const auto gigaflops = [&](double time) { return 2e-3 * n * n * n / time; };
  fmt::print(
      "n = {:4}: {:.0f} GFLOP/s, oneDNN {:.0f}; {:.2f} of its time, {:.2f} between kernels\n", n,
      gigaflops(times[0]), gigaflops(times[1]), times[0] / times[1], times[2] / times[3]);
}

void run(const Device& device) {
  const OneDnn library;
  library.set_threads(device.properties().processors);
  const Kernel halve = device.compile(source).kernel("halve");
  for (const std::int64_t n : {256, 1024, 2048}) compare(device, library, halve, n);
}

}  // namespace
}  // namespace lanewise::benchmarks

int main(int, char** argv) {
  return lanewise::benchmarks::run_on_device(1, argv, lanewise::benchmarks::run);
}
