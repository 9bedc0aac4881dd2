// No launch is lost: it runs, and is counted, or the host hears why not.

#include "nested/nested_test.h"

namespace lanewise::test {
namespace {

using testing::Each;
using testing::ElementsAre;

class NestedLimits : public NestedTest {};
LANEWISE_ON_CPU_AND_GPU(NestedLimits);

constexpr std::string_view one_child_each = R"(
  __global__ void mark(int* place) { ++*place; }
  __global__ void k(int* marks, int count, bool in_order) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < count) mark<<<1, 1, 0, in_order ? 0 : cudaStreamFireAndForget>>>(marks + i);
  })";

constexpr std::string_view countdown = R"(
  __global__ void k(int* count, int left) {
    ++*count;
    if (left > 0) k<<<1, 1, 0, cudaStreamTailLaunch>>>(count, left - 1);
  })";

TEST_P(NestedLimits, AMillionChildrenAllRunByDefault) {
  const Kernel parent = kernel(one_child_each);
  for (const int count : {20'000, 1'000'000}) {
    for (const bool in_order : {false, true}) {
      const Buffer<int> marks = device().zeros<int>(count);
      parent.launch({.grid = ceil_div(count, 256), .block = 256}, marks, count, in_order);
      EXPECT_EQ(std::ranges::count(marks.download(), 1), count) << in_order;
    }
  }
}

TEST_P(NestedLimits, AFullQueueIsAnErrorAndWorksAgainAfterwards) {
  setenv("LANEWISE_NESTED_CAPACITY", "100", 1);
  const Kernel parent = kernel(one_child_each);
  const Buffer<int> marks = device().zeros<int>(101);
  parent.launch({.block = 128}, marks, 101, true);
  EXPECT_THAT([&] { device().synchronize(); },
              throws<DeviceError>("kernel 'k'", "'mark'", "100", "LANEWISE_NESTED_CAPACITY"));
  const Buffer<int> fewer = device().zeros<int>(100);
  parent.launch({.block = 128}, fewer, 100, true);
  EXPECT_THAT(fewer.download(), Each(1));
}

TEST_P(NestedLimits, MetricsCountTheChildrenThatWereRefused) {
  const Kernel parent = kernel(R"(
    __global__ void child() {}
    __global__ void k() { child<<<1, threadIdx.x % 4>>>(); })");
  const Meter meter(device());
  parent.launch({.block = 100});
  EXPECT_THROW(device().synchronize(), DeviceError);
  EXPECT_EQ(meter.total().nested.child_launches, 100);
  EXPECT_EQ(meter.total().nested.refused_launches, 25);
}

TEST_P(NestedLimits, FinishedGridsMakeRoom) {
  setenv("LANEWISE_NESTED_CAPACITY", "300", 1);
  const std::string source = R"(
    __global__ void mark(int* place) { ++*place; }
    __global__ void batch(int* marks) { mark<<<1, 1, 0, cudaStreamFireAndForget>>>(marks + threadIdx.x); }
    __global__ void k(int* marks) { for (int i = 0; i < 100; ++i) batch<<<1, 128>>>(marks); })";
  EXPECT_THAT(run(source, {}, 128), Each(100));
}

TEST_P(NestedLimits, DepthHasALimit) {
  EXPECT_THAT(run(countdown, {}, 1, 5000), ElementsAre(5001));
  setenv("LANEWISE_NESTED_DEPTH", "10", 1);
  EXPECT_THAT(run(countdown, {}, 1, 10), ElementsAre(11));
  EXPECT_THAT([] { run(countdown, {}, 1, 11); },
              throws<DeviceError>("'k'", "over 10 deep", "LANEWISE_NESTED_DEPTH"));
  setenv("LANEWISE_NESTED_DEPTH", "0", 1);
  EXPECT_THAT([] { run(countdown, {}, 1, 1); }, throws<UsageError>("LANEWISE_NESTED_DEPTH is 0"));
}

TEST_P(NestedLimits, RunawayRecursionEnds) {
  EXPECT_THAT(
      [] {
        run("__global__ void k(int* p) { k<<<1, 4, 0, cudaStreamFireAndForget>>>(p); }", {}, 1);
      },
      throws<DeviceError>("LANEWISE_NESTED_CAPACITY"));
}

TEST_P(NestedLimits, AnInvalidChildIsReportedToItsThreadAndToTheHost) {
  const Kernel parent = kernel(R"(
    __global__ void __launch_bounds__(128) child() {}
    __global__ void k(int* errors, int grid, int block, int shared) {
      if (threadIdx.x == 1) child<<<grid, block, shared>>>();
      int first = cudaPeekAtLastError(), second = cudaGetLastError();
      errors[threadIdx.x] = first * 100 + second * 10 + cudaGetLastError();
    })");
  const Buffer<int> errors = device().zeros<int>(2);
  for (const auto [grid, block, shared] : {std::array{0, 1, 0}, {1, 129, 0}, {1, 1, 49153}}) {
    parent.launch({.block = 2}, errors, grid, block, shared);
    EXPECT_THAT([] { device().synchronize(); },
                throws<DeviceError>("kernel 'k'", "'child'", "configuration is invalid"));
    EXPECT_THAT(errors.download(), ElementsAre(0, 990));
  }
  parent.launch({.block = 2}, errors, 1, 128, 49152);
  EXPECT_THAT(errors.download(), Each(0));
}

TEST_P(NestedLimits, AnotherGridsStreamIsAnError) {
  const std::string source = R"(
    __global__ void leaf() {}
    __global__ void child(cudaStream_t stream) { leaf<<<1, 1, 0, stream>>>(); }
    __global__ void k(int*) {
      cudaStream_t stream;
      cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
      child<<<1, 1>>>(stream);
    })";
  EXPECT_THAT([&] { run(source, {}, 1); }, throws<DeviceError>("'leaf'", "calling grid"));
}

TEST_P(NestedLimits, WaitingForChildrenPointsToTailLaunches) {
  EXPECT_THAT([] { compile("__global__ void k() {\n cudaDeviceSynchronize(); }"); },
              throws<CompileError>(":2:", "cudaStreamTailLaunch"));
}

TEST_P(NestedLimits, OverlongArgumentsAreACompileError) {
  const std::string source = R"(struct Big { char bytes[4097]; };
    __global__ void child(Big) {}
    __global__ void k() { child<<<1, 1>>>(Big{}); })";
  EXPECT_THAT([&] { compile(source); }, throws<CompileError>(":3:", "4097", "4096"));
}

TEST_P(NestedLimits, ACooperativeGridCannotLaunch) {
  EXPECT_THAT([] { run(countdown, {.cooperative = true}, 1, 1); },
              throws<UsageError>("'k'", "cooperative"));
}

TEST_P(NestedLimits, AChildsFaultNamesIt) {
  expect_device_fault(
      [] {
        run("__global__ void c() { __trap(); } __global__ void k(int*) { c<<<9, 9>>>(); }", {}, 1);
      },
      on_gpu() ? "children of k" : "kernel 'c' failed");
}

TEST_P(NestedLimits, AMeterCountsEachLaunchAndCall) {
  const Kernel tree = kernel(R"(
    __global__ void k(int levels) {
      cudaStream_t stream;
      cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking);
      if (levels > 0) k<<<2, 1, 0, stream>>>(levels - 1);
      cudaStreamDestroy(stream);
    })");
  tree.launch({.grid = 2}, 3);
  const Meter meter(device());
  tree.launch({.grid = 2}, 3);
  Graph graph(device());
  graph.launch(tree, {.grid = 2}, 3);
  const Executable executable = graph.compile();
  executable.run();
  for (const NestedMetrics& nested : {meter.of(tree).nested, meter.of(executable).nested}) {
    EXPECT_EQ(nested.child_launches, 2 + 4 + 8);
    EXPECT_EQ(nested.grids_launched, on_gpu() ? 1 : 3);
    EXPECT_EQ(nested.runtime_calls, 14 + 2 * 30);
    EXPECT_EQ(nested.max_depth, 3);
    EXPECT_DOUBLE_EQ(nested.average_depth, (2 + 2 * 4 + 3 * 8) / 14.0);
    EXPECT_GE(nested.launch_bytes, 14 * 68);
    EXPECT_GT(nested.launch_overhead_ms, 0);
    EXPECT_GT(nested.synchronization_overhead_ms, 0);
    EXPECT_THAT(nested.efficiency, testing::AllOf(testing::Gt(0), testing::Lt(100)));
  }
}

TEST(NestedOnGpu, AChildsPtxMayNotReadTheHardwaresIndices) {
  const Kernel parent = Device::absent_cuda(90)
                            .compile(R"(
    __global__ void child(unsigned* out) { asm("mov.u32 %0, %%ctaid.x;" : "=r"(*out)); }
    __global__ void k(unsigned* out) { child<<<2, 1>>>(out); })")
                            .kernel("k");
  EXPECT_THAT([&] { parent.compile(1); }, throws<CompileError>(":2:", "ctaid", "another kernel"));
}

}  // namespace
}  // namespace lanewise::test
