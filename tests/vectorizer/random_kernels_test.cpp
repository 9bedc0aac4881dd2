// Random kernels must give the same bytes on every engine and device as they do in plain C++.
// LANEWISE_FUZZ_SEEDS="first-last" runs other seeds than the few that CI has time for.

#include <fmt/format.h>

#include <random>

#include "plain_kernels.h"
#include "random_kernel.h"
#include "support/device_test.h"
#include "support/seeds.h"

namespace lanewise::test {
namespace {

class Runner {
 public:
  explicit Runner(Device device)
      : device_(device),
        in_(device.upload(KernelInputs::get().in)),
        bytes_(device.upload(KernelInputs::get().bytes)) {}

  KernelOutputs run(const RandomKernel& kernel, const CompileOptions& options) const {
    KernelOutputs host(kernel);
    auto all = std::tie(host.out, host.halves, host.totals, host.counts, host.weights);
    const auto launch = [&](const auto&... buffers) {
      device_.compile(kernel.source(), options)
          .kernel("k")
          .launch({kernel.grid, kernel.block, kernel.block.volume()}, in_, bytes_, buffers...,
                  kernel.n, kernel.width, KernelInputs::get().table);
      all = std::tuple(buffers.download()...);
    };
    std::apply([&](const auto&... values) { launch(device_.upload(values)...); }, all);
    return host;
  }

 private:
  Device device_;
  Buffer<unsigned> in_;
  Buffer<unsigned char> bytes_;
};

// Half of the kernels get the planner's choices, and the rest take turns through the others.
CodeChoices choices_for(std::uint64_t seed) {
  if (seed % 2 == 0) return {.coarsening = 4};
  std::mt19937 random(seed);
  auto flag = [&] { return random() % 4 != 0; };
  return {.lanes = 4 << random() % 6,
          .unroll = 1 + random() % 3,
          .prefetch_distance = random() % 2 * 512,
          .speculation = flag(),
          .wide_access = flag(),
          .streaming_stores = flag(),
          .private_atomics = flag(),
          .loop_reordering = flag(),
          .coarsening = 2 << random() % 4};
}

class RandomKernels : public DeviceTest {
 protected:
  // Each target takes seeds of its own, so that a short run sees more kernels.
  static std::vector<RandomKernel> kernels(int usual_count) {
    const int start = 1 + GetParam().vector_bits.value_or(0) * 1000;
    const auto [first, last] =
        fuzz_seeds(fmt::format("{}-{}", start, start + usual_count - 1).c_str());
    std::vector<RandomKernel> all;
    for (std::uint64_t seed = first; seed <= last; ++seed) all.push_back(make_random_kernel(seed));
    return all;
  }

  void compare(const RandomKernel& kernel, std::vector<std::string> flags,
               const KernelOutputs& expected) {
    SCOPED_TRACE(kernel.describe());
    const CompileOptions options{.flags = std::move(flags), .choices = choices_for(kernel.seed)};
    const bool agree = expected == runner_->run(kernel, for_target(options));
    EXPECT_TRUE(agree);
  }

  void SetUp() override {
    DeviceTest::SetUp();
    if (!IsSkipped()) runner_.emplace(device());
  }

 private:
  std::optional<Runner> runner_;
};
LANEWISE_ON_TARGETS(RandomKernels, at_width(cpu_vector, 128), at_width(cpu_vector, 256),
                    at_width(cpu_vector, 512), cpu_fibers, gpu);

TEST_P(RandomKernels, AgreeWithPlainCpp) {
  constexpr std::size_t batch = 100;
  const std::vector<RandomKernel> all = kernels(60);
  for (std::size_t first = 0; first < all.size(); first += batch) {
    const auto some = std::span(all).subspan(first, std::min(batch, all.size() - first));
    const PlainKernels oracle(some);
    for (const RandomKernel& kernel : some) {
      compare(kernel, {"-w", "--fmad=false"}, oracle.run(kernel));
    }
  }
}

TEST_P(RandomKernels, AScatterThatNoLaneReachesReadsNoLane) {
  const std::array kernel{make_random_kernel(5178)};
  compare(kernel[0], {"-w", "--fmad=false"}, PlainKernels(kernel).run(kernel[0]));
}

// Plain C++ has neither our FMAs nor our math functions.
TEST_P(RandomKernels, AgreeWithFibersOnRounding) {
  if (GetParam().engine == Engine::fibers) GTEST_SKIP() << "fibers are the oracle";
  const Runner oracle(Device::cpu());
  std::vector<std::string> flags{"-w"};
  if (!on_gpu()) flags.emplace_back("-DWITH_MATH");
  for (const RandomKernel& kernel : kernels(20)) {
    compare(kernel, flags, oracle.run(kernel, {.flags = flags, .engine = Engine::fibers}));
  }
}

TEST(RandomKernelsWithoutGpu, CompileWithCoarsening) {
  const auto [first, last] = fuzz_seeds("1-20");
  const Device device = Device::absent_cuda(90);
  for (std::uint64_t seed = first; seed <= last; ++seed) {
    const RandomKernel kernel = make_random_kernel(seed);
    const Program program = device.compile(kernel.source(), {.choices = choices_for(seed)});
    EXPECT_NO_THROW(program.kernel("k").compile(kernel.block)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace lanewise::test
