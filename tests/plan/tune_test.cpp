// Tuning: what it leaves alone, and where its winners go. Which plan wins is up to the machine.

#include "support/device_test.h"

namespace lanewise {
namespace {

using namespace std::chrono_literals;
using testing::Each;

// Everything but `threads` is fixed, which keeps the search short.
constexpr const char* most_choices =
    "vector_bits=512,lanes=16,unroll=1,prefetch_distance=0,speculation=true,wide_access=true,"
    "streaming_stores=false,private_atomics=true,loop_reordering=true,blocks_per_task=1";

constexpr const char* source = R"(
  __device__ int launches;
  __global__ void append(int* count, int* list) {
    list[atomicAdd(count, 1)] = 1;
    if (blockIdx.x + threadIdx.x == 0) ++launches;
  }
  __global__ void add_one(const int* x, int* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i] += x[i] + 1;
  }
  __global__ void add_through(int** table) { table[0][threadIdx.x] += 1; }
  // It takes far longer unless the blocks start in tiled order.
  __global__ void prefers_tiles(int* done) {
    done[blockIdx.y * gridDim.x + blockIdx.x] = 1;
    if (blockIdx.x == 8 && blockIdx.y == 0 && !done[gridDim.x]) {
      for (long long start = clock64(); clock64() - start < 2000000;) {}
    }
  })";

class Tuning : public test::DeviceTest {
 protected:
  void SetUp() override {
    DeviceTest::SetUp();
    if (!IsSkipped()) device().set_cache(KernelCache());
  }
  void TearDown() override {
    if (!IsSkipped()) device().set_cache(KernelCache::default_cache());
  }

  static Buffer<int> ints(std::size_t count) { return device().zeros<int>(count); }
};
LANEWISE_ON_CPU_AND_GPU(Tuning);

TEST_P(Tuning, LeavesBuffersAndVariablesAsTheyWere) {
  const Program program = compile(source);
  const Buffer<int> count = ints(1), list = ints(256);
  // A second run on the same count would write past the list.
  Launch launch = program.kernel("append").with(most_choices).prepare({4, 64}, count, list);
  std::vector<TuneProgress> trials;
  const TuneResult result =
      tune(launch, {.progress = [&](auto& trial) { trials.push_back(trial); }});

  EXPECT_TRUE(result.is_complete);
  EXPECT_GT(result.planned_ms, 0);
  for (std::size_t i = 0; i < trials.size(); ++i) {
    EXPECT_EQ(trials[i].done, i + 1);
    EXPECT_EQ(trials[i].total, trials.size());
    EXPECT_FALSE(trials[i].tried.code.lanes);
  }
  EXPECT_THAT(list.download(), Each(0));
  EXPECT_EQ(program.symbol<int>("launches").download()[0], 0);
  launch.run();
  EXPECT_EQ(count.download()[0], 256);
  EXPECT_EQ(program.symbol<int>("launches").download()[0], 1);
}

TEST_P(Tuning, AFusedGraphStillGivesItsResult) {
  const Kernel add_one = kernel(source, "add_one").with(most_choices);
  const Buffer<int> y = ints(4096);
  Graph graph(device());
  const Buffer<int> total = graph.scratch<int>(4096);  // carries over from run to run
  graph.launch(add_one, {16, 256}, ints(4096), total);
  graph.launch(add_one, {16, 256}, total, y);
  const Executable executable = graph.compile();
  executable.run();
  tune(executable);
  executable.run();
  EXPECT_THAT(y.download(), Each(2 + 3));
}

TEST_P(Tuning, RefusesEffectsThatItCannotContain) {
  const Buffer<int> target = ints(32);
  Launch launch = kernel(source, "add_through")
                      .with(most_choices)
                      .prepare({1, 32}, device().upload(std::vector{target.data()}));
  EXPECT_THAT([&] { tune(launch); }, test::throws<UsageError>("add_through", "allow_side_effects"));
  EXPECT_THAT(target.download(), Each(0));
  tune(launch, {.allow_side_effects = true});
  EXPECT_THAT(target.download(), Each(testing::Gt(0)));
}

TEST_P(Tuning, StopsAtItsTimeLimit) {
  Launch launch = kernel(source, "add_one").prepare({16, 256}, ints(4096), ints(4096));
  const TuneResult result = tune(launch, {.time_limit = 1ns});
  EXPECT_FALSE(result.is_complete);
  EXPECT_TRUE(result.winners.empty());
  EXPECT_THAT([&] { tune(launch, {.time_limit = 0s}); }, test::throws<UsageError>("time limit"));
}

class CpuTuning : public Tuning {
 protected:
  static Kernel prefers_tiles() {
    return kernel(source, "prefers_tiles").with(most_choices).with("threads=1");
  }
  static std::string tuned(const Kernel& kernel, Dim3 grid) {
    return kernel.prepare({grid}, ints(grid.volume())).plan().tuned.to_string();
  }
};
LANEWISE_ON_TARGETS(CpuTuning, test::cpu_automatic);

TEST_P(CpuTuning, TheWinnerAppliesFromThenOn) {
  const Kernel earlier = prefers_tiles();
  EXPECT_EQ(tuned(earlier, {16, 4}), "");
  Launch launch = prefers_tiles().prepare({{16, 4}}, ints(64));
  const TuneResult result = tune(launch);
  ASSERT_EQ(result.winners.size(), 1);
  EXPECT_EQ(result.winners[0].choices.to_string(), "block_order=tiled");
  EXPECT_EQ(launch.plan().choices.dispatch.block_order, BlockOrder::tiled);

  EXPECT_EQ(tuned(earlier, {16, 4}), "block_order=tiled");
  EXPECT_EQ(tuned(prefers_tiles(), {20, 5}), "block_order=tiled");
  EXPECT_EQ(tuned(prefers_tiles(), {16, 8}), "");
  EXPECT_EQ(tuned(prefers_tiles().with("block_order=row_major"), {16, 4}), "");
  device().cache().clear();
  EXPECT_EQ(tuned(prefers_tiles(), {16, 4}), "");
}

TEST_P(CpuTuning, AnExecutableTakesItsWinner) {
  Graph graph(device());
  graph.launch(prefers_tiles(), {{16, 4}}, ints(64));
  const Executable executable = graph.compile();
  tune(executable);
  EXPECT_EQ(executable.plan(0).choices.dispatch.block_order, BlockOrder::tiled);
  EXPECT_EQ(graph.compile().plan(0).tuned.to_string(), "block_order=tiled");
}

TEST_P(CpuTuning, AnExceptionFromProgressStoresNothing) {
  Launch launch = prefers_tiles().prepare({{16, 4}}, ints(64));
  const auto stop = [](const TuneProgress&) { throw std::runtime_error("stop"); };
  EXPECT_THROW(tune(launch, {.progress = stop}), std::runtime_error);
  EXPECT_EQ(tuned(prefers_tiles(), {16, 4}), "");
}

}  // namespace
}  // namespace lanewise
