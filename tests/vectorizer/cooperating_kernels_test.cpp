// Random kernels with roles, locks, flags, and barriers and warp operations that lanes reach apart.
// Vector code and a GPU must give what a fiber for each thread gives.

#include <fmt/format.h>

#include <random>

#include "cooperating_kernel.h"
#include "support/device_test.h"
#include "support/seeds.h"

namespace lanewise::test {
namespace {

class CooperatingKernels : public DeviceTest {
 protected:
  static auto run(const Device& device, const CooperatingKernel& kernel,
                  const CompileOptions& options) {
    std::vector<unsigned> in(CooperatingKernel::input_count);
    std::ranges::generate(in, std::mt19937(in.size()));
    const auto out = device.zeros<unsigned>(kernel.grid.volume() * kernel.block.volume());
    const auto sync = device.zeros<unsigned>(CooperatingKernel::sync_count);
    device.compile(kernel.source, options)
        .kernel("k")
        .launch({kernel.grid, kernel.block}, device.upload(in), out, sync, 1);
    return std::pair(out.download(), sync.download());
  }
};
LANEWISE_ON_TARGETS(CooperatingKernels, at_width(cpu_vector, 128), at_width(cpu_vector, 256),
                    at_width(cpu_vector, 512), gpu);

TEST_P(CooperatingKernels, AgreeWithFibers) {
  const int start = 1 + GetParam().vector_bits.value_or(0) * 1000;
  const auto [first, last] = fuzz_seeds(fmt::format("{}-{}", start, start + 24).c_str());
  for (std::uint64_t seed = first; seed <= last; ++seed) {
    const CooperatingKernel kernel = make_cooperating_kernel(seed, on_gpu());
    SCOPED_TRACE(fmt::format("seed {}, grid {}, block {}x{}\n{}", seed, kernel.grid.x,
                             kernel.block.x, kernel.block.y,
                             kernel.source.substr(kernel.source.find("  unsigned v = in["))));
    CompileOptions options{.flags = {"-w"}};
    if (seed % 4 == 1) options.choices = {.lanes = 1 << seed / 4 % 7, .speculation = seed % 3 != 0};
    if (seed % 8 == 2) options.optimization = OptimizationLevel::o0;
    EXPECT_NO_THROW({
      const bool agree = run(device(), kernel, for_target(options)) ==
                         run(Device::cpu(), kernel, {.flags = {"-w"}, .engine = Engine::fibers});
      EXPECT_TRUE(agree);
    });
  }
}

}  // namespace
}  // namespace lanewise::test
