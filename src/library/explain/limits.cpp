// Measures a device's bandwidth and arithmetic with two kernels of our own.

#include <fmt/format.h>

#include <algorithm>
#include <limits>
#include <sstream>

#include "lanewise/cache.h"
#include "lanewise/device.h"
#include "lanewise/plan.h"

namespace lanewise {
namespace {

// Updating in place moves no hidden bytes: a CPU reads a line before it writes it anyway. The
// chains are independent, and enough to fill the pipelines of every device.
constexpr std::string_view source = R"(
__global__ void update(float* x) { x[blockIdx.x * blockDim.x + threadIdx.x] += 1.0f; }

__global__ void multiply_add(float* x, float a, int rounds) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float chain[CHAINS];
#pragma unroll
  for (int c = 0; c < CHAINS; ++c) chain[c] = x[i] + c;
  for (int round = 0; round < rounds; ++round) {
#pragma unroll
    for (int c = 0; c < CHAINS; ++c) chain[c] = fmaf(chain[c], a, a);
  }
  float sum = 0;
#pragma unroll
  for (int c = 0; c < CHAINS; ++c) sum += chain[c];
  x[i] = sum;
})";

constexpr int chains = 12;
constexpr int block = 256;
constexpr std::size_t least_buffer_bytes = 128 << 20;
constexpr std::chrono::hours shelf_life{1};

// Other work on the machine can only slow a run, so the fastest is nearest the limit.
double fastest_nanoseconds(const Launch& launch, const Stream& stream) {
  constexpr int runs = 12;
  double fastest = std::numeric_limits<double>::infinity();
  launch.run(stream);
  for (int run = 0; run < runs; ++run) {
    const Event start = stream.record();
    launch.run(stream);
    fastest = std::min(fastest, stream.record().milliseconds_since(start));
  }
  stream.synchronize();
  return fastest * 1e6;
}

MachineLimits measure(const Device& device) {
  const DeviceProperties& properties = device.properties();
  const Program program = device.compile(source, {.flags = {fmt::format("-DCHAINS={}", chains)}});
  const Stream stream = device.create_stream();
  const std::size_t wanted_bytes = std::max(least_buffer_bytes, 4 * properties.cache_bytes);
  const auto blocks = static_cast<std::int64_t>(
      std::min(wanted_bytes, properties.memory_bytes / 8) / (block * sizeof(float)));
  const Buffer<float> x = device.zeros<float>(blocks * block);
  const Launch update = program.kernel("update").prepare({blocks, block}, x);

  constexpr int rounds = 4096;
  const std::int64_t busy_blocks = std::min(blocks, std::int64_t{16} * properties.processors);
  // On the CPU, one register for each chain.
  const int vector_bits = update.plan().choices.code.vector_bits.value_or(32);
  const Launch multiply_add = program.kernel("multiply_add")
                                  .with({.code = {.lanes = vector_bits / 32}})
                                  .prepare({busy_blocks, block}, x, 0.5, rounds);
  const double operations = 2.0 * chains * rounds * block * static_cast<double>(busy_blocks);
  return {2 * static_cast<double>(x.size_bytes()) / fastest_nanoseconds(update, stream),
          operations / fastest_nanoseconds(multiply_add, stream)};
}

}  // namespace

MachineLimits measure_limits(const Device& device) {
  const DeviceProperties& properties = device.properties();
  const CacheKey key = KernelCache::make_key(
      {"limits", properties.name, properties.architecture, std::to_string(properties.processors)});
  const KernelCache cache = device.cache();
  MachineLimits limits;
  if (const auto kept = cache.try_get(key);
      kept && std::chrono::system_clock::now() - kept->metadata.compiled_at < shelf_life &&
      std::istringstream(kept->bytes) >> limits.gigabytes_per_second >> limits.gigaflops) {
    return limits;
  }
  limits = measure(device);
  cache.add_or_update(key, {fmt::format("{} {}", limits.gigabytes_per_second, limits.gigaflops),
                            {.kernels = {"(machine limits)"}, .target = properties.architecture}});
  return limits;
}

}  // namespace lanewise
