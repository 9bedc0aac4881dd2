// Random kernels must give the same bytes on the vector engine, and on a GPU, as on fibers.
// LANEWISE_FUZZ_SEEDS="first-last" runs other seeds than the few that CI has time for.

#include <random>

#include "random_kernel.h"
#include "support/device_test.h"
#include "support/seeds.h"

namespace lanewise::test {
namespace {

struct Results {
  std::vector<unsigned> out, totals;
  std::vector<unsigned short> halves;

  bool operator==(const Results&) const = default;
};

Results run(const Program& program, const RandomKernel& kernel) {
  std::mt19937 random(kernel.n);
  std::vector<unsigned> in(RandomKernel::input_size);
  std::ranges::generate(in, std::ref(random));
  Device device = program.device();
  std::size_t threads = kernel.grid.volume() * kernel.block.volume();
  auto out = device.zeros<unsigned>(threads * RandomKernel::outputs_per_thread);
  auto halves = device.zeros<unsigned short>(threads);
  auto totals = device.zeros<unsigned>(RandomKernel::totals);
  program.kernel("k").launch({kernel.grid, kernel.block}, device.upload(in),
                             device.upload(std::vector<unsigned char>(in.begin(), in.end())), out,
                             halves, totals, kernel.n, kernel.width);
  return {out.download(), totals.download(), halves.download()};
}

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

class RandomKernels : public DeviceTest {};
LANEWISE_ON_TARGETS(RandomKernels, cpu_vector, gpu);

TEST_P(RandomKernels, AgreeWithFibers) {
  const auto [first, last] = fuzz_seeds("1-60");
  for (std::uint64_t seed = first; seed <= last; ++seed) {
    RandomKernel kernel = make_random_kernel(seed);
    SCOPED_TRACE(testing::Message() << "seed " << seed << ", block " << kernel.block.x << 'x'
                                    << kernel.block.y << 'x' << kernel.block.z << kernel.source);
    Results want = run(Device::cpu().compile(kernel.source, {.engine = Engine::fibers}), kernel);
    Results got;
    EXPECT_NO_THROW(got = run(compile(kernel.source, {.choices = choices_for(seed)}), kernel));
    EXPECT_TRUE(got == want);
  }
}

TEST(RandomKernelsWithoutGpu, CompileWithCoarsening) {
  const auto [first, last] = fuzz_seeds("1-20");
  const Device device = Device::absent_cuda(90);
  for (std::uint64_t seed = first; seed <= last; ++seed) {
    const RandomKernel kernel = make_random_kernel(seed);
    const Program program = device.compile(kernel.source, {.choices = choices_for(seed)});
    EXPECT_NO_THROW(program.kernel("k").compile(kernel.block)) << "seed " << seed;
  }
}

}  // namespace
}  // namespace lanewise::test
