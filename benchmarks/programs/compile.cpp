// Times a saxpy kernel from its source to the end of its first launch, for
// tools/compare_compile.py. It builds the file as it is, and then under new names so that every
// build misses the cache.

#include <fmt/format.h>

#include <regex>

#include "lanewise/lanewise.h"
#include "support/read_file.h"
#include "timing.h"

namespace lanewise::benchmarks {
namespace {

constexpr int block = 256;

Device open_device(std::string_view name) {
  if (name == "cpu") return Device::cpu();
  return name == "cuda" ? Device::cuda() : Device::absent_cuda(90);
}

void run(const Device& device, const std::string& source, int blocks, int rounds) {
  const int count = blocks * block;
  const Buffer<float> x = device.zeros<float>(count), y = device.zeros<float>(count);
  const auto build_ms = [&](const std::string& name) {
    const std::string text = std::regex_replace(source, std::regex("saxpy"), name);
    std::optional<Launch> launch;
    return 1e-3 * microseconds([&] {
             launch = device.compile(text).kernel(name).prepare({blocks, block}, count, 2.0F, x, y);
             if (device.properties().index >= 0) launch->run();
             device.synchronize();
           });
  };
  fmt::print("{}\n", build_ms("saxpy"));
  for (int round = 0; round < rounds; ++round) {
    fmt::print("{}\n", build_ms(fmt::format("saxpy{}", round)));
  }
}

}  // namespace
}  // namespace lanewise::benchmarks

int main(int argc, char** argv) try {
  using namespace lanewise;
  if (argc != 5)
    throw UsageError("usage: lanewise-bench-compile cpu|cuda|absent FILE BLOCKS ROUNDS");
  benchmarks::run(benchmarks::open_device(argv[1]), read_file(argv[2]), std::stoi(argv[3]),
                  std::stoi(argv[4]));
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
