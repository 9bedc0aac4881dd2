// The CPU's threads, streams and memory.

#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <filesystem>
#include <fstream>
#include <set>

#include "support/device_test.h"

namespace lanewise {
namespace {

using testing::Each;

class CpuScheduling : public test::DeviceTest {
 protected:
  static Kernel increment() {
    return kernel("__global__ void k(int* x) { x[blockIdx.x * blockDim.x + threadIdx.x] += 1; }");
  }

  // Runs until the host calls `open`.
  static Kernel wait_at_gate() {
    return kernel("__global__ void k(int* gate) { while (atomicAdd(gate, 0) == 0) {} }");
  }
  static void open(const Buffer<int>& gate) { std::atomic_ref(*gate.data()) = 1; }
};
LANEWISE_ON_TARGETS(CpuScheduling, test::cpu_automatic);

TEST_P(CpuScheduling, StreamsAreAsynchronousAndOrderedByEvents) {
  const Stream first = device().create_stream(), second = device().create_stream();
  const Stream third = device().create_stream();
  const Buffer<int> gate = device().zeros<int>(1), x = device().zeros<int>(64);
  const Buffer<int> copy = device().zeros<int>(64), other = device().zeros<int>(64);
  const Kernel k = increment();

  wait_at_gate().launch(first, {}, gate);
  k.launch(first, {.block = 64}, x);
  const Event incremented = first.record();
  second.wait(incremented);
  second.copy(copy, x);
  k.launch(third, {.block = 64}, other);
  third.synchronize();
  EXPECT_EQ(other.data()[0], 1);
  EXPECT_FALSE(incremented.is_done());
  EXPECT_FALSE(second.is_idle());

  open(gate);
  second.synchronize();
  EXPECT_TRUE(incremented.is_done());
  EXPECT_THAT(copy.download(), Each(1));
}

TEST_P(CpuScheduling, KernelThatWasQuickMayWaitForTheHost) {
  const Buffer<int> gate = device().zeros<int>(1);
  const Launch launch = wait_at_gate().prepare({}, gate);
  open(gate);
  for (int round = 0; round < 3; ++round) launch.run();
  gate.write(std::vector{0});
  launch.run();
  EXPECT_FALSE(device().default_stream().is_idle());
  open(gate);
  device().synchronize();
}

TEST_P(CpuScheduling, WorkFinishesWithNobodyWaiting) {
  const Buffer<int> x = device().zeros<int>(1 << 16);
  increment().launch({.grid = 1 << 8, .block = 256}, x);
  while (!device().default_stream().is_idle()) std::this_thread::yield();
  EXPECT_EQ(x.data()[x.size() - 1], 1);
}

TEST_P(CpuScheduling, BlocksMayWaitForEarlierOnes) {
  const Kernel chain = kernel(R"(
    __global__ void k(volatile int* done) {
      while (blockIdx.x > 0 && done[blockIdx.x - 1] == 0) {}
      done[blockIdx.x] = blockIdx.x > 0 ? done[blockIdx.x - 1] + 1 : 1;
    })");
  for (const int blocks : {1000, 3, 300}) {
    const Buffer<int> done = device().zeros<int>(blocks);
    chain.launch({.grid = blocks}, done);
    EXPECT_EQ(done.download().back(), blocks);
  }
}

TEST_P(CpuScheduling, ManyThreadsLaunchEverySizeAtOnce) {
  const Kernel k = increment();
  constexpr int threads = 6, rounds = 150, blocks = 2048;
  const auto launch_many = [&](unsigned seed) {
    const Stream stream = seed % 2 == 0 ? device().default_stream() : device().create_stream();
    const Buffer<int> x = device().zeros<int>(blocks * 32);
    std::vector<int> expected(blocks * 32);
    std::mt19937 random(seed);
    for (int round = 0; round < rounds; ++round) {
      const int grid = blocks >> (random() % 12);
      k.launch(stream, {.grid = grid, .block = 32}, x);
      for (int i = 0; i < grid * 32; ++i) ++expected[i];
      if (random() % 4 == 0) stream.synchronize();
    }
    EXPECT_EQ(x.download(), expected);
  };
  std::vector<std::jthread> launchers;
  launchers.reserve(threads);
  for (unsigned seed = 0; seed < threads; ++seed) launchers.emplace_back(launch_many, seed);
}

TEST_P(CpuScheduling, ForkedChildSeesEarlierWorkAndLaunchesMore) {
  const Buffer<int> x = device().zeros<int>(1 << 20);
  const Launch launch = increment().prepare({.grid = 1 << 12, .block = 256}, x);
  launch.run();
  const pid_t child = fork();
  if (child == 0) {
    launch.run();
    while (!device().default_stream().is_idle()) std::this_thread::yield();
    std::_Exit(std::count(x.data(), x.data() + x.size(), 2) == 1 << 20 ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
  EXPECT_THAT(x.download(), Each(1));
}

// Whether each of the pool's threads is asleep, going by the state after its name.
std::vector<bool> workers_asleep() {
  std::vector<bool> asleep;
  for (const auto& task : std::filesystem::directory_iterator("/proc/self/task")) {
    std::string id, name, state;
    std::ifstream(task.path() / "stat") >> id >> name >> state;
    if (name == "(lanewise)") asleep.push_back(state == "S");
  }
  return asleep;
}

TEST_P(CpuScheduling, IdleWorkersFallAsleep) {
  increment().launch({.grid = 64, .block = 32}, device().zeros<int>(64 * 32));
  device().synchronize();
  const std::vector<bool> all(std::max(1, device().properties().processors - 1), true);
  for (int look = 0; look < 10'000 && workers_asleep() != all; ++look) usleep(1000);
  EXPECT_EQ(workers_asleep(), all);
}

TEST_P(CpuScheduling, LargeBuffersStartAtDifferentPageOffsets) {
  device().trim();
  std::vector<AnyBuffer> buffers;
  std::set<std::uintptr_t> offsets;
  for (const std::size_t bytes : {1 << 18, 1 << 18, 4 << 20, 4 << 20, 4 << 20}) {
    buffers.push_back(device().zero_bytes(bytes));
    offsets.insert(reinterpret_cast<std::uintptr_t>(buffers.back().address()) % 4096);
  }
  EXPECT_EQ(offsets.size(), buffers.size());
  for (const std::uintptr_t offset : offsets) EXPECT_EQ(offset % 256, 0);
}

}  // namespace
}  // namespace lanewise
