// Many threads share every handle. `./dev races` runs these under ThreadSanitizer.

#include <barrier>
#include <thread>

#include "support/device_test.h"

namespace lanewise::test {
namespace {

constexpr int threads = 8;

constexpr std::string_view source = R"(#include <cooperative_groups.h>
  __constant__ int step = 1;
  __global__ void add(int* p) { atomicAdd(p, step); }
  template <int N> __global__ void put(int* p) { p[threadIdx.x] = N; }
  __global__ void twice(int* to, const int* from, int factor) { to[threadIdx.x] += factor * from[threadIdx.x]; }
  __global__ void together(int* p) { cooperative_groups::this_grid().sync(); atomicAdd(p, 1); }
  __global__ void child(int* p) { atomicAdd(p, 1); }
  __global__ void parent(int* p) { child<<<1, 4>>>(p); }
  __global__ void crash(int* p) { __syncthreads(); *p = 1; })";

class Threads : public DeviceTest {
 protected:
  static void in_threads(const std::function<void(int)>& body) {
    std::barrier start(threads);
    std::vector<std::jthread> all(threads);
    for (int i = 0; i < threads; ++i) {
      all[i] = std::jthread([&, i] {
        start.arrive_and_wait();
        body(i);
      });
    }
  }
};
LANEWISE_ON_EVERY_DEVICE(Threads);

TEST_P(Threads, LaunchOneKernelOnSharedAndOwnStreams) {
  const Program program = compile(source);
  const Buffer<int> total = device().zeros<int>(1);
  const Meter meter(device());
  in_threads([&](int thread) {
    const Stream stream = thread % 2 ? device().create_stream() : device().default_stream();
    for (int i = 0; i < 200; ++i) {
      const int block = 32 << i % 2;
      program.kernel("add").launch(
          stream, {.grid = (i % 50 < 2 ? 64'000 : 64) / block, .block = block}, total);
      if (i % 64 == thread) device().synchronize();
    }
  });
  EXPECT_EQ(total.download()[0], threads * (8 * 64'000 + 192 * 64));
}

TEST_P(Threads, InstantiateAllocateAndDropBuffersInFlight) {
  const Program program = compile(source);
  in_threads([&](int thread) {
    const Kernel put = program.kernel("put<" + std::to_string(thread % 3) + ">");
    const Stream stream = device().create_stream();
    for (int i = 0; i < 60; ++i) {
      const Buffer<int> buffer = device().empty<int>(32 + i * i * 20);
      put.launch(stream, {.block = 32}, buffer);
      if (i % 4 == 0) EXPECT_EQ(buffer.slice(31, 1).download()[0], thread % 3);
      if (i == thread) device().trim();
    }
  });
}

TEST_P(Threads, RunOneGraph) {
  const Program program = compile(source);
  const Buffer<int> out = device().zeros<int>(32);
  Graph graph(device());
  const Buffer<int> between = graph.scratch<int>(32);
  const auto factor = graph.parameter(2);
  graph.launch(program.kernel("put<3>"), {.block = 32}, between);
  graph.launch(program.kernel("twice"), {.block = 32}, out, between, factor);
  const Executable executable = graph.compile();
  in_threads([&](int) {
    const Stream stream = device().create_stream();
    for (int i = 0; i < 50; ++i) {
      executable.set(factor, 2);
      executable.run(stream);
    }
  });
  EXPECT_THAT(out.download(), testing::Each(threads * 50 * 6));
}

TEST_P(Threads, LaunchCooperativeAndNestedGrids) {
  const Program program = compile(source);
  const Buffer<int> total = device().zeros<int>(1);
  in_threads([&](int) {
    const Stream stream = device().create_stream();
    for (int i = 0; i < 10; ++i) {
      program.kernel("together")
          .launch(stream, {.grid = 4, .block = 32, .cooperative = true}, total);
      program.kernel("parent").launch(stream, {.grid = 2, .block = 8}, total);
    }
  });
  EXPECT_EQ(total.download()[0], threads * 10 * (128 + 64));
}

TEST_P(Threads, AFaultStaysInItsStream) {
  if (on_gpu()) GTEST_SKIP() << "a fault ends the process's use of a GPU";
  const Program program = compile(source);
  const Buffer<int> total = device().zeros<int>(1);
  in_threads([&](int thread) {
    const Stream stream = device().create_stream();
    for (int i = 0; i < 20; ++i) {
      if (thread % 2) {
        program.kernel("crash").launch(stream, {.grid = 8, .block = 32}, Buffer<int>());
        EXPECT_THROW(stream.synchronize(), DeviceError);
      } else {
        program.kernel("add").launch(stream, {.block = 32}, total);
        stream.synchronize();
      }
    }
  });
  EXPECT_EQ(total.download()[0], threads / 2 * 20 * 32);
}

TEST(ThreadsOnOneStream, NeitherLoseLaunchesNorErrorsToEachOther) {
  const Device cpu = Device::cpu();
  const Program program = cpu.compile(R"(
      __global__ void bad() { __trap(); }
      __global__ void good(int* count) { ++*count; })");
  const Stream stream = cpu.create_stream();
  const Buffer<int> count = cpu.zeros<int>(1);
  const Launch bad = program.kernel("bad").prepare({}),
               good = program.kernel("good").prepare({}, count);
  constexpr int rounds = 300;
  std::jthread faulty([&] {
    for (int i = 0; i < rounds; ++i) {
      bad.run(stream);
      EXPECT_THROW(stream.synchronize(), DeviceError);
    }
  });
  for (int i = 1; i <= rounds; ++i) {
    good.run(stream);
    try {
      stream.synchronize();
    } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): the other was held up for long
    }
    ASSERT_EQ(*count.data(), i);
  }
}

TEST(ThreadsOnOneStream, AFaultThatItsThreadDoesNotWaitForGoesToAnother) {
  const Device cpu = Device::cpu();
  const Stream stream = cpu.create_stream();
  const Kernel bad = cpu.compile("__global__ void k() { __trap(); }").kernel("k");
  std::jthread([&] { bad.launch(stream, {}); }).join();
  EXPECT_THROW(stream.synchronize(), DeviceError);
  EXPECT_NO_THROW(stream.synchronize());

  bad.launch(stream, {});
  std::jthread([&, owner = Submitter::current()] {
    EXPECT_THROW(owner.act_for([&] { stream.synchronize(); }), DeviceError);
  }).join();
  EXPECT_NO_THROW(stream.synchronize());
}

}  // namespace
}  // namespace lanewise::test
