// Changing an executable's parameters and buffers between runs.

#include "graph_test.h"

namespace lanewise::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

class GraphUpdates : public GraphTest {};
LANEWISE_ON_CPU_AND_GPU(GraphUpdates);

TEST_P(GraphUpdates, ParametersChangeWithoutCompiling) {
  const auto factor = graph.parameter(2.0F);
  const auto count = graph.parameter(n);
  const auto t = graph.scratch<float>(n);
  graph.launch(scale, each, t, x, factor, n);
  graph.launch(scale, each, y, t, count, count);
  for (const bool fuse : {false, true}) {
    const Executable step = graph.compile({fuse});
    const std::uint64_t compiles = compile_count();
    step.run();
    step.set(factor, 0.5);
    step.set(count, 2);
    step.run();
    EXPECT_THAT(y.slice(0, 3).download(), ElementsAre(0, 1, 4 * n));
    EXPECT_EQ(compile_count(), compiles);
  }
}

TEST_P(GraphUpdates, EachRunInFlightKeepsItsOwnValues) {
  const auto factor = graph.parameter(0.0F);
  const auto t = graph.scratch<float>(n);
  graph.launch(scale, each, t, x, factor, n);
  graph.launch(add, each, y, t, n);
  const Executable step = graph.compile({.fuse = false});
  for (int i = 1; i <= 100; ++i) {
    step.set(factor, static_cast<float>(i));
    step.run();
  }
  EXPECT_EQ(y.download(), ramp(5050));
}

TEST_P(GraphUpdates, AValueThatDoesNotFitChangesNothing) {
  const auto count = graph.parameter<std::int64_t>(2);
  graph.launch(scale, each, y, x, count, count);
  const Executable step = graph.compile();
  EXPECT_THAT([&] { step.set(count, std::int64_t{1} << 40); }, throws<UsageError>("does not fit"));
  EXPECT_THAT([&] { step.set(graph.parameter(1), 2); }, throws<UsageError>("no node"));
  EXPECT_THAT([&] { graph.launch(add, each, y, x, graph.parameter(1.0)); },
              throws<UsageError>("expected an integer"));
  step.run();
  EXPECT_THAT(y.slice(0, 3).download(), ElementsAre(0, 2, 0));
}

TEST_P(GraphUpdates, BuffersSwapWithoutCompiling) {
  const auto t = graph.scratch<float>(n);
  graph.copy(t, x);
  graph.launch(scale, each, y, t, 2.0, n);
  graph.fill(x.slice(1), 0);
  for (const bool fuse : {false, true}) {
    x.write(ramp(1));
    const Executable step = graph.compile({fuse});
    const std::uint64_t compiles = compile_count();
    for (int i = 0; i < 4; ++i) {
      step.bind(x, i % 2 == 0 ? x : y);
      step.bind(y, i % 2 == 0 ? y : x);
      step.run();
    }
    EXPECT_EQ(x.download(), ramp(16));
    EXPECT_EQ(y.download(), ramp(0));
    EXPECT_EQ(step.fallback_reason(), "");
    EXPECT_EQ(compile_count(), compiles);
  }
}

TEST_P(GraphUpdates, AnOverlapFallsBackUntilItIsGone) {
  const auto t = graph.scratch<float>(n);
  graph.launch(scale, each, t, x, 1.0, n);
  graph.launch(scale, each, y, t, 2.0, n);
  const Executable step = graph.compile();
  const auto both = device().zeros<float>(n + 4);
  both.slice(0, n).write(ramp(1));
  step.bind(x, both.slice(0, n));
  step.bind(y, both.slice(4));
  step.run();
  EXPECT_EQ(both.slice(4).download(), ramp(2));
  EXPECT_THAT(step.explain(),
              HasSubstr("not fused, because a buffer that is written now overlaps"));
  EXPECT_EQ(step.launches().size(), 2);

  step.bind(x, x);
  step.run();
  EXPECT_EQ(both.slice(4).download(), ramp(2));
  EXPECT_EQ(step.launches().size(), 1);
}

TEST_P(GraphUpdates, LostAlignmentFallsBackAndKeepsTheScratch) {
  const auto total = graph.scratch<float>(n);
  graph.launch(add, each, total, x, n);
  graph.launch(scale, each, y, total, 1.0, n);
  const Executable step = graph.compile();
  step.run();
  const auto skewed = device().zeros<float>(n + 1).slice(1);
  step.bind(y, skewed);
  step.run();
  EXPECT_THAT(step.fallback_reason(), HasSubstr("aligned"));
  EXPECT_EQ(skewed.download(), ramp(2));
  step.bind(y, y);
  step.run();
  EXPECT_EQ(y.download(), ramp(3));
}

TEST_P(GraphUpdates, OneSliceOfABufferCanBeReplaced) {
  const auto pair = device().zeros<float>(2 * n);
  graph.launch(scale, each, pair.slice(n), pair.slice(0, n), 3.0, n);
  graph.launch(add, each, y, pair.slice(n), n);
  const Executable step = graph.compile();
  step.bind(pair.slice(0, n), x);
  step.run();
  EXPECT_EQ(y.download(), ramp(3));
}

TEST_P(GraphUpdates, DeviceMemoryCanGiveWayToPinnedMemory) {
  const auto z = device().zeros<float>(n);
  graph.fill(z, 2);
  graph.launch(add, each, z, x, n);
  graph.copy(y, z);
  const Executable step = graph.compile({.fuse = false});
  const auto pinned = device().pinned<float>(n);
  step.bind(y, pinned);
  step.run();
  device().synchronize();
  EXPECT_EQ(pinned.data()[5], 7);
}

TEST_P(GraphUpdates, AnUnsuitableBufferIsRefused) {
  graph.copy(y, x);
  const Executable step = graph.compile();
  EXPECT_THAT([&] { step.bind(y, x.slice(1)); }, throws<UsageError>("1000 float32", "999 float32"));
  EXPECT_THAT([&] { step.bind(y, x.as<int>()); }, throws<UsageError>("int32"));
  EXPECT_THAT([&] { step.bind(y, x.read_only()); }, throws<UsageError>("read-only"));
  EXPECT_THAT([&] { step.bind(y, graph.scratch<float>(n)); }, throws<UsageError>("scratch"));
  EXPECT_THAT([&] { step.bind(device().zeros<float>(n), y); }, throws<UsageError>("no node"));
  step.bind(y, x);
  EXPECT_THAT([&] { step.run(); }, throws<UsageError>("overlap"));
  step.bind(y, y);
  step.run();
  EXPECT_EQ(y.download(), ramp(1));
}

}  // namespace
}  // namespace lanewise::test
