// How the CPU shares out a launch's blocks: what the planner chooses, and what overrides change.

#include <set>

#include "support/device_test.h"

namespace lanewise {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

// Each CPU thread has its own shared memory, so its address tells which ran a block.
constexpr const char* source = R"(
  __global__ void trace(unsigned long long* worker, long long* time, long long nanoseconds) {
    __shared__ int mark;
    const int i = (blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x;
    worker[i] = reinterpret_cast<unsigned long long>(&mark);
    time[i] = clock64();
    while (clock64() - time[i] < nanoseconds) {}
  }
  __global__ void visit(int* visits) {
    visits[(blockIdx.z * gridDim.y + blockIdx.y) * gridDim.x + blockIdx.x] += 1;
  }
  __global__ void take_ticket(int* next, int* ticket) {
    ticket[blockIdx.y * gridDim.x + blockIdx.x] = atomicAdd(next, 1);
  }
  __global__ void fill(float* y) { y[blockIdx.x * blockDim.x + threadIdx.x] = 1; })";

class PlannedDispatch : public test::DeviceTest {
 protected:
  struct Trace {
    std::vector<unsigned long long> worker;
    std::vector<long long> time;
    ExecutionPlan plan;

    std::size_t workers() const { return std::set(worker.begin(), worker.end()).size(); }
  };

  Trace trace(const std::string& choices, Dim3 grid, long long nanoseconds) const {
    const auto worker = device().zeros<unsigned long long>(grid.volume());
    const auto time = device().zeros<long long>(grid.volume());
    const Launch launch =
        program.kernel("trace").with(choices).prepare({grid}, worker, time, nanoseconds);
    launch.run();
    return {worker.download(), time.download(), launch.plan()};
  }

  // A second thread may come too late to any one launch.
  Trace trace_shared(const std::string& choices, Dim3 grid) const {
    Trace result = trace(choices, grid, 50'000);
    for (int again = 0; again < 1000 && result.workers() == 1; ++again) {
      result = trace(choices, grid, 50'000);
    }
    return result;
  }

  static int processors() { return device().properties().processors; }

  const Program program = compile(source);
};
LANEWISE_ON_TARGETS(PlannedDispatch, test::cpu_vector, test::cpu_fibers);

TEST_P(PlannedDispatch, Threads) {
  const Trace alone = trace("threads=1", 64, 50'000);
  EXPECT_EQ(alone.workers(), 1);
  EXPECT_FALSE(alone.plan.is_parallel());
  EXPECT_EQ(trace("threads=1024", 2048, 0).plan.choices.dispatch.threads, processors());
  if (processors() == 1) return;
  const Trace pair = trace_shared("threads=2", 64);
  EXPECT_EQ(pair.workers(), 2);
  EXPECT_EQ(pair.plan.choices.dispatch.threads, 2);
}

TEST_P(PlannedDispatch, BlocksPerTask) {
  EXPECT_EQ(trace("blocks_per_task=64", 64, 50'000).workers(), 1);
  if (processors() == 1) return;
  const Trace tasks = trace_shared("blocks_per_task=23", 64);
  EXPECT_EQ(tasks.plan.choices.dispatch.blocks_per_task, 23);
  EXPECT_FALSE(tasks.plan.tasks_shrink);
  EXPECT_GT(tasks.workers(), 1);
  for (int i = 0; i < 64; ++i) EXPECT_EQ(tasks.worker[i], tasks.worker[i / 23 * 23]) << i;
}

TEST_P(PlannedDispatch, BlockOrder) {
  const Trace rows = trace("threads=1", {16, 16}, 1);
  EXPECT_EQ(rows.plan.choices.dispatch.block_order, BlockOrder::row_major);
  EXPECT_TRUE(std::ranges::is_sorted(rows.time));
  const Trace tiles = trace("threads=1,block_order=tiled", {16, 16}, 1);
  EXPECT_EQ(tiles.plan.choices.dispatch.block_order, BlockOrder::tiled);
  EXPECT_LT(tiles.time[7 * 16 + 7], tiles.time[8]);
}

TEST_P(PlannedDispatch, BlocksThatMayWaitKeepTheirOrder) {
  const Buffer<int> ticket = device().zeros<int>(18 * 2);
  const Launch launch = program.kernel("take_ticket")
                            .with("threads=1,block_order=tiled")
                            .prepare({{18, 2}}, device().zeros<int>(1), ticket);
  launch.run();
  EXPECT_TRUE(std::ranges::is_sorted(ticket.download()));
  EXPECT_EQ(launch.plan().choices.dispatch.block_order, BlockOrder::row_major);
  EXPECT_THAT(launch.plan().to_string(), HasSubstr(":13: blocks start in row-major order"));
}

TEST_P(PlannedDispatch, EveryBlockRunsOnce) {
  device().set_cache(KernelCache());  // so that the code is compiled once
  std::mt19937 random(5);
  const auto up_to = [&](int most) { return 1 + static_cast<int>(random() % most); };
  for (int round = 0; round < 300; ++round) {
    PlanChoices choices;
    if (up_to(2) == 1) choices.dispatch.threads = up_to(5);
    if (up_to(2) == 1) choices.dispatch.blocks_per_task = up_to(40);
    if (up_to(2) == 1) choices.dispatch.block_order = BlockOrder::tiled;
    const Dim3 grid{up_to(1 << up_to(9)), up_to(21), up_to(3)};
    const Buffer<int> visits = device().zeros<int>(grid.volume());
    const Kernel visit = program.kernel("visit").with(choices);
    for (int run = 0; run < 3; ++run) visit.launch({grid}, visits);
    ASSERT_EQ(std::ranges::count(visits.download(), 3), grid.volume()) << choices.to_string();
  }
  device().set_cache(KernelCache::default_cache());
}

TEST_P(PlannedDispatch, LongWorkIsMeasuredAndShared) {
  const ExecutionPlan plan = trace("", 2 * processors(), 100'000).plan;
  EXPECT_GT(plan.block_nanoseconds, 90'000);
  EXPECT_EQ(plan.choices.dispatch.threads, processors());
  EXPECT_FALSE(trace("", 1, 100'000).plan.is_parallel());
}

TEST_P(PlannedDispatch, OnlyOutputsTooLargeForTheCachesAreStreamed) {
  const Kernel fill = program.kernel("fill").with("engine=vector");
  const auto streams = [&](std::size_t bytes) {
    const auto blocks = static_cast<std::int64_t>(bytes / 1024);
    const Launch launch = fill.prepare({blocks, 256}, device().empty<float>(blocks * 256));
    return *launch.plan().choices.code.streaming_stores;
  };
  const std::size_t cache_bytes = device().properties().cache_bytes;
  EXPECT_THAT((std::array{streams(cache_bytes / 4), streams(cache_bytes)}),
              ElementsAre(false, true));
}

}  // namespace
}  // namespace lanewise
