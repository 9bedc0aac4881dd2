// Random kernels must give the same bytes on the vector engine, and on a GPU, as on fibers.
// LANEWISE_FUZZ_SEEDS="first-last" runs other seeds than the few that CI has time for.

#include <fmt/format.h>

#include <random>

#include "random_kernel.h"
#include "support/device_test.h"
#include "support/seeds.h"

namespace lanewise::test {
namespace {

// The bytes of each buffer that the kernel writes.
using Results = std::vector<std::string>;

class Runner {
 public:
  explicit Runner(Device device) : device_(device) {
    std::mt19937 random;
    std::vector<unsigned> in(RandomKernel::input_size);
    std::ranges::generate(in, std::ref(random));
    in_ = device.upload(in);
    bytes_ =
        device.upload(std::vector<unsigned char>(in.end() - RandomKernel::bytes_size, in.end()));
  }

  Results run(const RandomKernel& kernel, const CompileOptions& options) const {
    const std::size_t threads = kernel.grid.volume() * kernel.block.volume();
    const std::array<AnyBuffer, 5> outputs{
        device_.zeros<unsigned>(threads * RandomKernel::outputs_per_thread),
        device_.zeros<unsigned short>(threads * RandomKernel::halves_per_thread),
        device_.zeros<unsigned>(RandomKernel::totals_size),
        device_.zeros<unsigned long long>(RandomKernel::counts_size),
        device_.zeros<float>(RandomKernel::weights_size)};
    device_.compile(kernel.source(), options)
        .kernel("k")
        .launch({kernel.grid, kernel.block, kernel.block.volume()}, in_, bytes_, outputs[0],
                outputs[1], outputs[2], outputs[3], outputs[4], kernel.n, kernel.width,
                RandomKernel::Table{{1, -3, 32, 7}, 0.75F});
    Results results;
    for (const AnyBuffer& output : outputs) {
      std::string& bytes = results.emplace_back(output.size_bytes(), '\0');
      output.read_bytes(std::as_writable_bytes(std::span(bytes)));
    }
    return results;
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
  return {.vector_bits = 128 << random() % 3,
          .lanes = 4 << random() % 6,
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
  const Runner oracle(Device::cpu());
  const Runner runner(device());
  std::uint64_t declined = 0;
  std::vector<std::string> flags{"-w"};
  if (!on_gpu()) flags.emplace_back("-DWITH_MATH");
  for (std::uint64_t seed = first; seed <= last; ++seed) {
    const RandomKernel kernel = make_random_kernel(seed);
    SCOPED_TRACE(fmt::format("seed {}, grid {}x{}, block {}x{}x{}, n {}, width {}\n{}", seed,
                             kernel.grid.x, kernel.grid.y, kernel.block.x, kernel.block.y,
                             kernel.block.z, kernel.n, kernel.width, kernel.statements));
    try {
      const Results got = runner.run(
          kernel, {.flags = flags, .engine = GetParam().engine, .choices = choices_for(seed)});
      const bool agree = got == oracle.run(kernel, {.flags = flags, .engine = Engine::fibers});
      EXPECT_TRUE(agree);
    } catch (const CompileError& error) {
      // The vector engine declines a kernel that it cannot show to be safe in lockstep.
      EXPECT_THAT(error.what(), testing::ContainsRegex("a loop waits|meets lanes in another"));
      ++declined;
    } catch (const Error& error) {
      FAIL() << error.what();  // after a fault, a GPU runs nothing more
    }
  }
  fmt::print("{} kernels compared, {} declined\n", last - first + 1 - declined, declined);
  EXPECT_LE(declined, 3 + (last - first) / 50);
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
