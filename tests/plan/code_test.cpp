// Each choice changes the generated code, is reported as made, and changes no result.

#include "support/device_test.h"

namespace lanewise {
namespace {

using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

constexpr const char* source = R"(
  #define INDEX int i = blockIdx.x * blockDim.x + threadIdx.x
  __global__ void map(const float* x, float* y, int n) { INDEX; if (i < n) y[i] = 3 * x[i] + 1; }
  __global__ void math(const float* x, float* y, int n) {
    INDEX;
    y[i] = sinf(x[i]) * expf(x[i] / n) + powf(x[i], 0.3f) + atanf(x[i]) + tan((double)x[i]);
  }
  __global__ void loop(const float* x, float* y, int n) {
    INDEX;
    float sum = 0;
    for (int j = 0; j < n % 61; ++j) sum += x[j] * x[i];
    y[i] = sum;
  }
  __global__ void fields(const float* x, float* y, int n) {
    INDEX;
    const float4 v = reinterpret_cast<const float4*>(x)[i];
    y[i] = v.x * v.y + v.z * v.w;
  }
  __global__ void count(const float* x, float* y, int n) {
    INDEX;
    atomicAdd(reinterpret_cast<int*>(y), int(x[i]));
  }
  __global__ void stride(const float* x, float* y, int n) {
    for (INDEX; i < 4 * n; i += gridDim.x * blockDim.x) y[i] = x[i] + 1;
  })";

constexpr int blocks = 16, block = 256, n = blocks * block - 5;

struct Outcome {
  ExecutionPlan plan;
  Listing listing;
  std::vector<std::uint32_t> bits;
};

Outcome run(const Device& device, const char* name, const std::string& choices) {
  std::vector<float> values(4 * blocks * block);
  std::iota(values.begin(), values.end(), 0.37F);
  const Buffer<float> y = device.zeros<float>(values.size());
  const Launch launch = device.compile(source).kernel(name).with(choices).prepare(
      {blocks, block}, device.upload(values), y, n);
  launch.run();
  return {launch.plan(), launch.listing(), y.as<std::uint32_t>().download()};
}

// Returns both outcomes.
std::array<Outcome, 2> expect_other_code(const Device& device, const char* name, const char* first,
                                         const char* second) {
  const std::array outcomes{run(device, name, first), run(device, name, second)};
  EXPECT_THAT(outcomes[0].plan.choices.to_string(), HasSubstr(first));
  EXPECT_THAT(outcomes[1].plan.choices.to_string(), HasSubstr(second));
  EXPECT_TRUE(outcomes[0].listing.assembly != outcomes[1].listing.assembly) << first;
  EXPECT_TRUE(outcomes[0].bits == outcomes[1].bits) << first;
  return outcomes;
}

auto on_cpu(const char* name, const char* first, const char* second) {
  return expect_other_code(Device::cpu(), name, first, second);
}

TEST(PlannedCode, Engine) {
  const auto [vector, fibers] = on_cpu("map", "engine=vector", "engine=fibers");
  EXPECT_TRUE(vector.plan.is_vectorized());
  EXPECT_FALSE(fibers.plan.is_vectorized());
}

TEST(PlannedCode, Optimization) { on_cpu("loop", "optimization=O0", "optimization=O3"); }

TEST(PlannedCode, VectorBits) {
  if (Device::cpu().properties().architecture == "sse2") GTEST_SKIP() << "only one width";
  const auto [narrow, wide] = on_cpu("math", "vector_bits=128", "vector_bits=256");
  EXPECT_EQ(narrow.plan.instruction_set, "sse2");
  EXPECT_THAT(narrow.listing.assembly, Not(ContainsRegex("%[yz]mm")));
  EXPECT_EQ(wide.plan.instruction_set, "avx2");
  EXPECT_THAT(wide.listing.assembly, AllOf(HasSubstr("%ymm"), Not(HasSubstr("%zmm"))));
  const Outcome widest = run(Device::cpu(), "math", "vector_bits=512");
  EXPECT_EQ(widest.plan.instruction_set, Device::cpu().properties().architecture);
  EXPECT_TRUE(widest.bits == wide.bits);
}

TEST(PlannedCode, Lanes) {
  const auto [few, many] = on_cpu("map", "lanes=8", "lanes=32");
  EXPECT_THAT(few.listing.ir, HasSubstr("<8 x float>"));
}

TEST(PlannedCode, Unroll) { on_cpu("loop", "unroll=1", "unroll=4"); }

TEST(PlannedCode, PrefetchDistance) {
  const auto [none, near] = on_cpu("map", "prefetch_distance=0", "prefetch_distance=512");
  EXPECT_THAT(none.listing.assembly, Not(HasSubstr("prefetch")));
  EXPECT_THAT(near.listing.assembly, HasSubstr("prefetch"));
  on_cpu("map", "prefetch_distance=512", "prefetch_distance=4096");
}

TEST(PlannedCode, Speculation) { on_cpu("map", "speculation=false", "speculation=true"); }

TEST(PlannedCode, WideAccess) { on_cpu("fields", "wide_access=false", "wide_access=true"); }

TEST(PlannedCode, StreamingStores) {
  const auto [cached, streamed] = on_cpu("map", "streaming_stores=false", "streaming_stores=true");
  EXPECT_THAT(cached.listing.assembly, Not(HasSubstr("movnt")));
  EXPECT_THAT(streamed.listing.assembly, HasSubstr("movnt"));
}

TEST(PlannedCode, PrivateAtomics) {
  on_cpu("count", "private_atomics=false", "private_atomics=true");
}

TEST(PlannedCode, LoopReordering) {
  on_cpu("stride", "loop_reordering=false", "loop_reordering=true");
}

TEST(PlannedCode, CoarseningChangesThePtx) {
  const Device device = Device::absent_cuda(90);
  const Kernel map = device.compile(source).kernel("map");
  const auto ptx = [&](const char* choices) {
    return map.with(choices)
        .prepare({blocks, block}, device.empty<float>(n), device.empty<float>(n), n)
        .listing()
        .assembly;
  };
  EXPECT_THAT(ptx("coarsening=1"), AllOf(HasSubstr(".target sm_90"), Not(HasSubstr(".v4."))));
  EXPECT_THAT(ptx("coarsening=4"), HasSubstr(".v4."));
}

class PlannedGpuCode : public test::DeviceTest {};
LANEWISE_ON_TARGETS(PlannedGpuCode, test::gpu);

TEST_P(PlannedGpuCode, CoarseningShrinksTheLaunch) {
  const auto [plain, coarse] = expect_other_code(device(), "map", "coarsening=1", "coarsening=4");
  const auto threads = [](const ExecutionPlan& plan) {
    return plan.grid.volume() * plan.block.volume();
  };
  EXPECT_EQ(threads(plain.plan), blocks * block);
  EXPECT_EQ(threads(coarse.plan), blocks * block / 4);
}

TEST_P(PlannedGpuCode, SharedMemoryLowersOccupancy) {
  const Kernel map = kernel(source, "map").with("coarsening=1");
  const auto usage = [&](std::int64_t shared_bytes) {
    return *map.prepare({blocks, block, shared_bytes}, device().empty<float>(n),
                        device().empty<float>(n), n)
                .plan()
                .gpu;
  };
  EXPECT_GT(usage(0).registers, 0);
  EXPECT_EQ(usage(0).occupancy, 1);
  const GpuUsage full = usage(static_cast<std::int64_t>(device().properties().max_shared_bytes));
  EXPECT_EQ(full.blocks_per_processor, 1);
  EXPECT_LE(full.occupancy, 0.25);
}

}  // namespace
}  // namespace lanewise
