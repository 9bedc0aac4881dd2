#include <cstring>
#include <numeric>
#include <thread>

#include "graph_test.h"

namespace lanewise::test {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

class Graphs : public GraphTest {};
LANEWISE_ON_CPU_AND_GPU(Graphs);

TEST_P(Graphs, AChainBecomesOneLaunchAndItsScratchVanishes) {
  const auto t = graph.scratch<float>(n);
  graph.label(t, "t");
  graph.launch(scale, each, t, x, 2.0, n);
  graph.launch(add, each, y, t, n);
  const Executable step = graph.compile();
  step.run();
  step.run();
  EXPECT_EQ(y.download(), ramp(4));
  EXPECT_EQ(step.launches().size(), 1);
  EXPECT_THAT(step.scratch_usage().vanished, ElementsAre("t"));
  EXPECT_EQ(step.scratch_usage().allocated_bytes, 0);
  EXPECT_EQ(graph.compile({.fuse = false}).launches().size(), 2);
}

TEST_P(Graphs, AWarmGraphCompilesNothing) {
  const KernelCache before = device().cache();
  device().set_cache(KernelCache());
  const auto build = [&] {
    const Program own = compile(source);
    Graph local(device());
    const auto t = local.scratch<float>(n);
    const auto result = device().zeros<float>(n);
    local.launch(own.kernel("scale"), each, t, device().upload(ramp(1)), 2.0, n);
    local.launch(own.kernel("add"), each, result, t, n);
    local.compile().run();
    return result;
  };
  const auto cold = build();
  const std::uint64_t compiles = compile_count();
  EXPECT_EQ(build().download(), ramp(2));
  EXPECT_EQ(compile_count(), compiles);
  device().set_cache(before);
}

TEST_P(Graphs, AFusedStepFollowsTheChoicesOfAnyOfItsLaunches) {
  graph.launch(scale, each, y, x, 2.0, n);
  graph.launch(add.with("engine=fibers"), each, y, x, n);
  const auto launches = graph.compile().launches();
  ASSERT_EQ(launches.size(), 1);
  EXPECT_EQ(launches[0].second.engine, on_gpu() ? Engine::native : Engine::fibers);
}

TEST_P(Graphs, AnEmptyGraphRuns) {
  graph.copy(x.slice(0, 0), y.slice(0, 0));
  const Executable step = graph.compile();
  step.run();
  device().synchronize();
  EXPECT_TRUE(step.operations().empty());
  EXPECT_THAT(step.explain(), HasSubstr("0 nodes in 0 steps"));
}

TEST_P(Graphs, CopiesAndFillsKeepTheirOrder) {
  graph.fill(y, 7);
  graph.copy(y.slice(1, 2), x.slice(5, 2));
  graph.launch(add, each, y, x, n);
  graph.fill(y.slice(3), -1);
  for (const bool fuse : {false, true}) {
    graph.compile({fuse}).run();
    EXPECT_THAT(y.slice(0, 5).download(), ElementsAre(7, 6, 8, -1, -1));
  }
}

TEST_P(Graphs, FillsTakeAnyPatternAtAnyAddress) {
  for (const std::size_t size : {1, 2, 3, 4, 8, 12, 16}) {
    for (const std::size_t offset : {0, 1, 2, 8}) {
      std::vector<std::uint8_t> pattern(size), want(300'000 * size + 16);
      std::iota(pattern.begin(), pattern.end(), 1);
      const auto bytes = device().upload(want);
      for (std::size_t at = offset; at + 16 < want.size() + offset; at += size) {
        std::memcpy(&want[at], pattern.data(), size);
      }
      Graph fills(device());
      fills.fill_bytes(bytes.slice(offset, want.size() - 16), std::as_bytes(std::span(pattern)));
      fills.compile().run();
      EXPECT_TRUE(bytes.download() == want) << size << " bytes at " << offset;
    }
  }
}

TEST_P(Graphs, ScratchStartsAsZerosAndCarriesOverInEachExecutable) {
  const auto total = graph.scratch<float>(n);
  graph.launch(add, each, total, x, n);
  graph.copy(y, total);
  const Executable first = graph.compile(), second = graph.compile();
  for (int i = 0; i < 3; ++i) first.run();
  EXPECT_EQ(y.download(), ramp(3));
  second.run();
  EXPECT_EQ(y.download(), ramp(1));
}

TEST_P(Graphs, ScratchBuffersWithSeparateLifetimesShareMemory) {
  constexpr int size = 1 << 19;
  // Each block needs another block's results, and is too involved to recompute them.
  const Kernel rotate = kernel(R"(
      __global__ void k(float* to, const float* from, int n) {
        __shared__ float tile[256];
        int i = blockIdx.x * blockDim.x + threadIdx.x;
        tile[threadIdx.x] = from[(i + n - 256) % n];
        __syncthreads();
        to[i] = tile[threadIdx.x ^ 1] + 1;
      })");
  const auto result = device().zeros<float>(size);
  Buffer<float> from = device().zeros<float>(size);
  for (int i = 0; i < 8; ++i) {
    const auto to = i == 7 ? result : graph.scratch<float>(size);
    graph.launch(rotate, {size / 256, 256}, to, from, size);
    from = to;
  }
  const Executable step = graph.compile();
  step.run();
  EXPECT_THAT(result.download(), Each(8));
  EXPECT_EQ(step.scratch_usage().declared_bytes, 7 * result.size_bytes());
  EXPECT_EQ(step.scratch_usage().allocated_bytes, 2 * result.size_bytes());
}

TEST_P(Graphs, AStructMayHoldAScratchBuffersAddress) {
  struct Span {
    float* data;
    int size;
  };
  const Kernel ones = kernel(R"(
      struct Span { float* data; int size; };
      __global__ void k(Span span) { for (int i = 0; i < span.size; ++i) span.data[i] = 1; })");
  const auto t = graph.scratch<float>(n);
  graph.launch(ones, {}, Span{t.data() + 1, 2});
  graph.launch(add, each, y, t, n);
  graph.launch(ones, {}, Span{y.data() + 4, 1});
  graph.compile().run();
  EXPECT_THAT(y.slice(0, 6).download(), ElementsAre(0, 1, 1, 0, 1, 0));
}

TEST_P(Graphs, ViewsOfTheSameMemoryAreOrdered) {
  const auto alias = device().view(y.data() + 1, n - 1);
  graph.launch(scale, each, y, x, 1.0, n);
  const auto z = device().zeros<float>(n);
  graph.launch(scale, each, z, alias, 1.0, n - 1);
  graph.compile().run();
  EXPECT_THAT(z.slice(0, 3).download(), ElementsAre(1, 2, 3));
  EXPECT_THAT(graph.operations()[1].dependencies, ElementsAre(0));
}

TEST_P(Graphs, ConstantsChangeBetweenRunsAndWithinOne) {
  const Program constants = compile(R"(
      __constant__ float bias;
      __global__ void k(float* y, int i) { y[i] = bias; })");
  const auto bias = constants.symbol<float>("bias");
  const Kernel store = constants.kernel("k");
  graph.launch(store, {}, y, 0);
  graph.copy(bias, x.slice(9, 1));
  graph.launch(store, {}, y, 1);
  graph.fill(bias, 4);
  Graph reader(device());
  reader.launch(store, {}, y, 3);
  for (const bool fuse : {false, true}) {
    const Executable step = graph.compile({fuse}), read = reader.compile({fuse});
    for (const float value : {1.0F, 2.0F}) {
      bias.write(std::array{value});
      step.run();
      store.launch({}, y, 2);
      read.run();
      EXPECT_THAT(y.slice(0, 4).download(), ElementsAre(value, 9, 4, 4));
    }
  }
}

TEST_P(Graphs, AGpuOrdersAllUsersOfAConstantThatChanges) {
  const Program constants = compile(R"(
      __constant__ float table[2];
      __global__ void k(float* y, int i) { y[i] = table[i]; })");
  graph.launch(constants.kernel("k"), {}, y, 0);
  graph.fill(constants.symbol<float>("table").slice(1), 4);
  graph.launch(constants.kernel("k"), {}, y, 1);
  const Executable step = graph.compile({.fuse = false});
  step.run();
  EXPECT_THAT(y.slice(0, 2).download(), ElementsAre(0, 4));
  EXPECT_EQ(step.operations()[1].dependencies.size(), on_gpu() ? 1 : 0);
}

TEST_P(Graphs, ACooperativeLaunchIsAStepOfItsOwn) {
  graph.launch(scale, each, y, x, 1.0, n);
  graph.launch(add, {1, 64, 0, true}, y, x, n);
  const Executable step = graph.compile();
  step.run();
  EXPECT_THAT(y.slice(63, 2).download(), ElementsAre(126, 64));
  EXPECT_TRUE(step.operations().back().config.cooperative);
}

TEST_P(Graphs, AnExecutableKeepsItsBuffersAndCodeAlive) {
  const Executable step = [&] {
    Graph local(device());
    const Program own = compile(source);
    local.launch(own.kernel("add"), each, y, device().upload(ramp(3)), n);
    local.launch(own.kernel("scale"), each, y, y, 2.0, n);
    return local.compile();
  }();
  device().synchronize();
  const auto reuser = device().zeros<float>(n);
  step.run();
  EXPECT_EQ(y.download(), ramp(6));
}

TEST_P(Graphs, RunsFromSeveralThreadsAndStreamsNeverOverlap) {
  graph.launch(add, each, y, x, n);
  const Executable step = graph.compile();
  std::vector<std::jthread> threads(4);
  for (std::jthread& thread : threads) {
    thread = std::jthread([&] {
      const Stream stream = device().create_stream();
      for (int i = 0; i < 50; ++i) step.run(stream);
    });
  }
  threads.clear();
  EXPECT_EQ(y.download(), ramp(200));
}

TEST_P(Graphs, RecordingTakesAStreamsWorkInsteadOfRunningIt) {
  const auto t = device().empty<float>(n);
  const Launch prepared = add.prepare(each, y, t, n);
  const Stream other = device().create_stream();
  const auto z = device().zeros<float>(n);
  graph.treat_as_scratch(t);
  graph.record([&] {
    device().default_stream().zero(y);
    device().default_stream().copy(t, x);
    scale.launch(each, t, t, 5.0, n);
    prepared.run();
    add.launch(other, each, z, x, n);
    std::jthread([&] { scale.launch(each, y, x, -1.0, n); });
  });
  EXPECT_EQ(z.download(), ramp(1));
  EXPECT_EQ(y.download(), ramp(-1));
  EXPECT_EQ(graph.operations().size(), 4);
  graph.compile().run();
  EXPECT_EQ(y.download(), ramp(5));
}

TEST_P(Graphs, WaitingWhileRecordingIsRefused) {
  const Stream& stream = device().default_stream();
  const Executable empty = graph.compile();
  for (const std::function<void()>& wait : std::vector<std::function<void()>>{
           [&] { x.download(); }, [&] { stream.synchronize(); }, [&] { stream.record(); },
           [&] { device().synchronize(); }, [&] { empty.run(); }}) {
    EXPECT_THAT([&] { graph.record(wait); }, throws<UsageError>("recorded into a graph"));
  }
  EXPECT_EQ(x.download(), ramp(1));
}

TEST_P(Graphs, ScratchIsRefusedOutsideItsGraph) {
  const auto t = graph.scratch<float>(n);
  Graph other(device());
  for (const std::function<void()>& use : std::vector<std::function<void()>>{
           [&] { t.download(); }, [&] { add.launch(each, y, t, n); },
           [&] { add.prepare(each, y, t, n); }, [&] { device().default_stream().zero(t); },
           [&] { device().default_stream().copy(y, t); }, [&] { other.launch(add, each, y, t, n); },
           [&] { other.copy(t, x); }, [&] { other.treat_as_scratch(t); }}) {
    EXPECT_THAT(use, throws<UsageError>("only by that graph's nodes"));
  }
  EXPECT_TRUE(other.operations().empty());
}

TEST_P(Graphs, ABadNodeIsRefusedAtOnce) {
  EXPECT_THAT([&] { graph.launch(add, each, y, x); }, throws<UsageError>("takes 3 arguments"));
  EXPECT_THAT([&] { graph.launch(add, {1, 2048}, y, x, n); }, throws<UsageError>("block"));
  EXPECT_THAT([&] { graph.copy(x.slice(0, 5), x.slice(4, 5)); }, throws<UsageError>("overlap"));
  EXPECT_THAT([&] { graph.copy(x.read_only(), y); }, throws<UsageError>("read-only"));
  EXPECT_THAT([&] { graph.fill_bytes(x, std::array<std::byte, 7>{}); },
              throws<UsageError>("divide"));
  EXPECT_THAT([&] { graph.treat_as_scratch(x.slice(1)); }, throws<UsageError>("whole buffer"));
  EXPECT_THAT([&] { graph.scratch<float>(SIZE_MAX / 2); }, throws<UsageError>("exceeds"));
  EXPECT_TRUE(graph.operations().empty());
}

TEST_P(Graphs, AFaultNamesTheKernel) {
  expect_device_fault(
      [&] {
        graph.launch(scale, each, y, x, 1.0, n);
        graph.launch(kernel("__global__ void wild(float** p) { **p = 1; }", "wild"), {},
                     device().zero_bytes(8));
        graph.compile().run();
        device().synchronize();
      },
      "wild");
}

}  // namespace
}  // namespace lanewise::test
