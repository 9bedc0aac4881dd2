#include <chrono>
#include <thread>

#include "support/device_test.h"

namespace lanewise::test {
namespace {

constexpr const char* source = R"(
    #include <cassert>
    __global__ void work(float* x, int rounds) {
      float value = x[threadIdx.x];
      for (int i = 0; i < rounds; ++i) value = value * 0.5f + 1;
      x[threadIdx.x] = value;
    }
    __global__ void check(int value) { assert(value > 0); })";

class Meters : public DeviceTest {
 protected:
  static Kernel work() { return kernel(source, "work"); }
  static Buffer<float> data() { return device().zeros<float>(32); }
};
LANEWISE_ON_CPU_AND_GPU(Meters);

TEST_P(Meters, CountEachKernelAndGraph) {
  const Program program = compile(source);
  const Kernel kernel = program.kernel("work");
  const Buffer<float> x = data();
  Graph graph(device());
  graph.launch(kernel, {1, 32}, x, 10);
  graph.fill(x, 1);
  const Executable executable = graph.compile({.fuse = false});
  kernel.launch({1, 32}, x, 10);

  const auto before = std::chrono::system_clock::now();
  const Meter meter(device());
  kernel.launch({1, 32}, x, 10);
  kernel.prepare({1, 32}, x, 10).run();
  device().default_stream().zero(x);
  for (int i = 0; i < 3; ++i) executable.run();

  EXPECT_EQ(meter.of(kernel).operations, 2);
  EXPECT_EQ(meter.of(executable).operations, 3);
  EXPECT_EQ(meter.of(program.kernel("check")).operations, 0);
  EXPECT_EQ(meter.by_name().size(), 2);
  const Metrics total = meter.total();
  EXPECT_EQ(total.operations, 5);
  EXPECT_EQ(total.success_rate(), 1);
  EXPECT_GT(total.total_ms, 0);
  EXPECT_NEAR(total.total_ms, meter.of(kernel).total_ms + meter.of(executable).total_ms, 1e-9);
  EXPECT_DOUBLE_EQ(total.average_ms(), total.total_ms / 5);
  EXPECT_GE(total.timestamp, before);
  EXPECT_EQ(total.nested.child_launches, 0);
  EXPECT_EQ(total.nested.efficiency, 100);

  meter.reset();
  EXPECT_EQ(meter.total().operations, 0);
  EXPECT_EQ(meter.total().average_ms(), 0);
}

TEST_P(Meters, LeaveOutWhatAnOperationQueuedBehind) {
  const Kernel kernel = work();
  const Buffer<float> x = data();
  const Stream first = device().create_stream();
  const Stream second = device().create_stream();
  kernel.compile(32);

  const Meter meter(device());
  const Event start = first.record();
  kernel.launch(first, {1, 32}, x, 1'000'000);
  kernel.launch(first, {1, 32}, x, 1'000'000);
  second.wait(first.record());
  kernel.launch(second, {1, 32}, x, 1'000'000);
  // The three ran one after another, so no moment may count twice.
  EXPECT_LE(meter.total().total_ms, second.record().milliseconds_since(start) + 1e-3);
  EXPECT_EQ(meter.total().operations, 3);
}

TEST_P(Meters, CountRefusedLaunches) {
  const Kernel kernel = work();
  const Meter meter(device());
  kernel.launch({1, 32}, data(), 1);
  EXPECT_THROW(kernel.launch({1, 4096}, data(), 1), UsageError);
  EXPECT_THROW(kernel.prepare({1, 4096}, data(), 1), UsageError);
  EXPECT_EQ(meter.of(kernel).operations, 2);
  EXPECT_EQ(meter.of(kernel).errors, 1);
  EXPECT_EQ(meter.of(kernel).success_rate(), 0.5);
}

TEST_P(Meters, CountARefusedGraph) {
  const Buffer<float> x = data();
  const Buffer<float> y = data();
  Graph graph(device());
  graph.copy(y, x);
  const Executable executable = graph.compile();
  executable.bind(x, y);
  const Meter meter(device());
  EXPECT_THROW(executable.run(), UsageError);
  EXPECT_EQ(meter.of(executable).errors, 1);
}

TEST_P(Meters, CountAFaultAndLeaveItToBeReported) {
  expect_device_fault(
      [] {
        const Kernel check = kernel(source, "check");
        const Meter meter(device());
        check.launch({1, 1}, 1);
        const bool was_clean = meter.total().errors == 0;
        check.launch({1, 1}, 0);
        const Metrics total = meter.total();
        if (was_clean && total.operations == 2 && total.errors == 1) device().synchronize();
      },
      "kernel 'check'");
}

TEST_P(Meters, SeeAllThreadsAndOnlyTheirOwnLifetime) {
  const Kernel kernel = work();
  const Meter outer(device());
  const auto launch_many = [&] {
    const Buffer<float> x = data();
    const Stream stream = device().create_stream();
    for (int i = 0; i < 100; ++i) {
      kernel.launch(i < 50 ? stream : device().default_stream(), {1, 32}, x, 100);
      if (i == 49) stream.synchronize();
    }
  };
  launch_many();
  const Meter inner(device());
  {
    const std::jthread one(launch_many);
    const std::jthread two(launch_many);
  }
  EXPECT_EQ(inner.total().operations, 200);
  EXPECT_EQ(outer.total().operations, 300);
}

TEST_P(Meters, RefuseAKernelOfAnotherDevice) {
  const Meter meter(Device::absent_cuda(90));
  const Kernel kernel = work();
  kernel.launch({1, 32}, data(), 1);
  EXPECT_EQ(meter.total().operations, 0);
  EXPECT_THAT([&] { meter.of(kernel); }, throws<UsageError>("sm_90"));
}

TEST_P(Meters, AgreeWithATraceThatRunsAGraphStepByStep) {
  const Buffer<float> x = data();
  const Buffer<float> y = data();
  Graph graph(device());
  graph.fill(x, 6);
  graph.launch(work(), {1, 32}, x, 1);
  graph.copy(y, x);
  const Executable executable = graph.compile({.fuse = false});

  const Meter meter(device());
  const Trace trace;
  executable.run();
  device().default_stream().copy(x, y);
  EXPECT_THAT(x.download(), testing::Each(4));
  EXPECT_EQ(meter.total().operations, 1);
  for (const char* category : {"graph", "fill", "launch", "copy"}) {
    EXPECT_THAT(trace.to_json(), testing::HasSubstr(std::string("\"cat\":\"") + category));
  }
}

}  // namespace
}  // namespace lanewise::test
