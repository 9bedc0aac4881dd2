// Threads, warps and blocks that wait for each other, as real programs make them do.

#include <fmt/format.h>

#include <numeric>
#include <thread>

#include "support/device_test.h"

namespace lanewise {
namespace {

using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;

std::vector<int> counting(int count, int first = 0) {
  std::vector<int> values(count);
  std::iota(values.begin(), values.end(), first);
  return values;
}

class WaitingThreads : public test::DeviceTest {
 protected:
  static std::vector<int> run(std::string_view body, LaunchConfig config, std::size_t count) {
    const Buffer<int> out = device().zeros<int>(count);
    kernel(fmt::format("__global__ void k(int* out, int one) {{ const int t = threadIdx.x; {} }}",
                       body))
        .launch(config, out, 1);
    return out.download();
  }
};
LANEWISE_ON_EVERY_DEVICE(WaitingThreads);

TEST_P(WaitingThreads, RolesMeetAtBarriersInDifferentLoops) {
  const auto out = run(R"(
      __shared__ int s[2][32];
      if (t >= 32) for (int r = 0; r < 4 + one; ++r) { s[r & 1][t - 32] = t * r; __barrier_sync(0); }
      else for (int r = 0; r < 4 + one; ++r) { __barrier_sync(0); out[t] += s[r & 1][t]; })",
                       {.block = 64}, 32);
  for (int t = 0; t < 32; ++t) EXPECT_EQ(out[t], 10 * (t + 32));
}

TEST_P(WaitingThreads, NamedBarriersCountWholeWarps) {
  // The last warp has eight threads, and the first takes no part.
  EXPECT_THAT(run(R"(
      __shared__ int s[8];
      if (t >= 64) { s[t - 64] = 7; asm volatile("bar.arrive 3, 64;" ::: "memory"); }
      else if (t >= 32) { __barrier_sync_count(3, 64); out[t - 32] = s[t % 8]; })",
                  {.grid = 3, .block = 72}, 32),
              Each(7));
}

TEST_P(WaitingThreads, LanesMeetInAWarpOperationInDifferentIterations) {
  EXPECT_THAT(
      run("for (int j = 0; j < 4 * one; ++j) if (t % 4 == j) out[t] = __reduce_add_sync(~0u, t);",
          {.block = 32}, 32),
      Each(496));
}

TEST_P(WaitingThreads, LanesWaitForLaterLanesAtAddressesThatMove) {
  auto out = run(R"(
      volatile int* x = out;
      int sum = 1;
      for (int j = min(t + 1, 69); j < min(t + 2 * one, 70) && t < 69;) if (x[j]) sum += x[j++];
      x[t] = sum;)",
                 {.block = 70}, 70);
  std::ranges::reverse(out);
  EXPECT_EQ(out, counting(70, 1));
}

TEST_P(WaitingThreads, EveryThreadTakesALock) {
  EXPECT_THAT(run(R"(
      while (atomicCAS(out, 0, 1) != 0) {}
      __threadfence();
      out[1] += one;
      __threadfence();
      atomicExch(out, 0);)",
                  {.grid = 20, .block = 100}, 2),
              ElementsAre(0, 2000));
}

TEST_P(WaitingThreads, APlainLoadBesideAFenceIsAWaitToo) {
  EXPECT_THAT(run(R"(
      __shared__ int flag;
      flag = 0;
      __syncthreads();
      if (t == 40) flag = 3;
      if (t < 32) { while (flag == 0) __threadfence_block(); out[t] = flag; })",
                  {.block = 64}, 32),
              Each(3));
}

TEST_P(WaitingThreads, BlocksOfAPlainLaunchMeetAtAnAtomicBarrier) {
  // A GPU holds a block or more on each multiprocessor.
  const int blocks = on_gpu() ? device().properties().processors : 3000;
  EXPECT_THAT(run(R"(
      __shared__ int own[64];
      own[t] = blockIdx.x;
      if (t == 0) { atomicAdd(out, 1); while (atomicAdd(out, 0) < gridDim.x) {} }
      __syncthreads();
      if (own[63 - t] != blockIdx.x || !__isShared(one ? (void*)own : out)) out[1] = 1;)",
                  {.grid = blocks, .block = 64}, 2),
              ElementsAre(blocks, 0));
}

TEST_P(WaitingThreads, ABlockWaitsForALaterOneInALoopWithBarriers) {
  EXPECT_EQ(run(R"(
      __shared__ int seen;
      const int from = blockIdx.x + 1;
      do {
        __syncthreads();
        if (t == 0) seen = from == gridDim.x ? 41 : ((volatile int*)out)[from];
        __syncthreads();
      } while (seen == 0);
      if (t == 0) ((volatile int*)out)[blockIdx.x] = seen - 1;)",
                {.grid = 40, .block = 96}, 40),
            counting(40, 1));
}

TEST_P(WaitingThreads, AChainOfManyBlocksEnds) {
  EXPECT_EQ(run(R"(
      volatile int* x = out;
      int before = 0;
      if (t == 0 && blockIdx.x > 0) while ((before = x[blockIdx.x - 1]) == 0) {}
      before = __shfl_sync(~0u, before, 0);
      if (t == 31) x[blockIdx.x] = before + 1;)",
                {.grid = 20'000, .block = 32}, 20'000),
            counting(20'000, 1));
}

TEST_P(WaitingThreads, VolatileAssemblyPolls) {
  EXPECT_THAT(run(R"(
      if (t == 64) { out[1] = 5; __threadfence(); atomicExch(out, 1); }
      if (t >= 32) return;
      int seen;
      do asm volatile("ld.global.cg.u32 %0, [%1];" : "=r"(seen) : "l"(out)); while (!seen);
      __threadfence();
      atomicAdd(out + 2, out[1]);)",
                  {.block = 96}, 3),
              ElementsAre(1, 5, 160));
}

class WaitsOnCpu : public test::DeviceTest {};
LANEWISE_ON_TARGETS(WaitsOnCpu, test::cpu_vector, test::cpu_fibers);

TEST_P(WaitsOnCpu, ABlockThatCanNeverGoOnNamesTheLine) {
  for (const char* wait : {"while (!flag) {}", "if (threadIdx.x < 32) __barrier_sync_count(1, 64);",
                           "while (atomicExch((int*)&flag, 1)) {}"}) {
    kernel(fmt::format(R"(__global__ void k() {{
          __shared__ volatile int flag;
          flag = 0;
          __syncthreads();
          {}
        }})",
                       wait))
        .launch({.grid = 3, .block = 64});
    EXPECT_THAT([] { device().synchronize(); },
                test::throws<DeviceError>("kernel 'k'", "deadlock", "source.cu:5"))
        << wait;
  }
}

TEST_P(WaitsOnCpu, APlainLoadIsRepeatedBesideASleepOrInVolatileAssembly) {
  for (const char* poll : {"__nanosleep(10); seen = *x;",
                           R"(asm volatile("ld.global.u32 %0, [%1];" : "=r"(seen) : "l"(x));)"}) {
    const Buffer<int> x = device().zeros<int>(2);
    kernel(fmt::format(R"(__global__ void k(int* x) {{
          int seen = 0;
          if (threadIdx.x == 200) atomicExch(x, 7);
          if (threadIdx.x == 0) {{ do {{ {} }} while (!seen); x[1] = seen; }}
        }})",
                       poll))
        .launch({.block = 256}, x);
    EXPECT_THAT(x.download(), ElementsAre(7, 7)) << poll;
  }
}

TEST_P(WaitsOnCpu, BlocksOfParentsAndChildrenWaitForLaterOnes) {
  const Kernel parent = kernel(R"(
      __device__ void meet(int* count) {
        if (threadIdx.x == 0) { atomicAdd(count, 1); while (atomicAdd(count, 0) < gridDim.x) {} }
        __syncthreads();
      }
      __global__ void append(int* digits, int digit) { *digits = *digits * 10 + digit; }
      __global__ void child(int* count) { meet(count); }
      __global__ void k(int* counts, int* digits) {
        if (threadIdx.x == 0) append<<<1, 1>>>(digits + blockIdx.x, 1);
        meet(counts);
        if (threadIdx.x == 0) append<<<1, 1>>>(digits + blockIdx.x, 2);
        if (threadIdx.x == 0 && blockIdx.x == 0) child<<<gridDim.x, 32>>>(counts + 1);
      })");
  for (const int blocks : {9, 200}) {
    const Buffer<int> counts = device().zeros<int>(2);
    const Buffer<int> digits = device().zeros<int>(blocks);
    parent.launch({blocks, 32}, counts, digits);
    EXPECT_THAT(counts.download(), Each(blocks));
    EXPECT_THAT(digits.download(), Each(12));
  }
}

TEST_P(WaitsOnCpu, ALongTurnOrderIsNoDeadlock) {
  const Buffer<int> out = device().zeros<int>(1);
  kernel(R"(
      __global__ void k(int* out) {
        __shared__ volatile int turn;
        turn = 1023;
        __syncthreads();
        while (turn != threadIdx.x) {}
        turn = threadIdx.x - 1;
        __syncthreads();
        *out = turn;
      })")
      .launch({.block = 1024}, out);
  EXPECT_THAT(out.download(), ElementsAre(-1));
}

TEST_P(WaitsOnCpu, AnotherThreadCanStopAKernelThatNeverEnds) {
  const Kernel endless =
      kernel("__global__ void k(volatile int* x) { while (x[0] >= 0) x[1] = cosf(x[1]); }");
  const Buffer<int> x = device().zeros<int>(2);
  const Submitter self = Submitter::current();
  {
    const std::jthread stopper([&](const std::stop_token& done) {
      for (; !done.stop_requested(); std::this_thread::sleep_for(std::chrono::milliseconds(2)))
        self.stop_kernels();
    });
    endless.launch({8, 64}, x);
    EXPECT_THAT([] { device().synchronize(); },
                test::throws<DeviceError>("kernel 'k'", "interrupted"));
  }
  endless.launch({1, 64}, device().upload(std::vector{-1, 0}));
  EXPECT_NO_THROW(device().synchronize());
}

TEST(NamedBarriers, OrderAccessesInCheckedMode) {
  const Device cpu = Device::cpu();
  const Kernel k = cpu.compile(R"(
      __global__ void k(int* out, bool meets) {
        __shared__ int s[32];
        const int t = threadIdx.x;
        if (t < 32) s[t] = t;
        if (meets && t < 32) asm volatile("bar.arrive 1, 64;" ::: "memory");
        if (meets && t >= 32) __barrier_sync_count(1, 64);
        if (t >= 32) out[t] = s[63 - t];
      })",
                               {.check = true})
                       .kernel("k");
  k.launch({.block = 64}, cpu.zeros<int>(64), true);
  EXPECT_NO_THROW(cpu.synchronize());
  k.launch({.block = 64}, cpu.zeros<int>(64), false);
  EXPECT_THAT([&] { cpu.synchronize(); }, test::throws<CheckError>("race"));
}

TEST(CpuLevels, ArePlannedByProofAndNameTheirLine) {
  const auto plan = [](std::string_view body) {
    const Device cpu = Device::cpu();
    return cpu
        .compile(fmt::format(
            "__device__ int f(int n) {{ __syncthreads(); return n ? f(n / 2) * f(n / 3) : 2; }}\n"
            "__global__ void k(int* x, int n) {{ int t = threadIdx.x;\n{} }}",
            body))
        .kernel("k")
        .prepare({2, 64}, cpu.zeros<int>(128), 1)
        .plan();
  };
  for (const char* body :
       {"if (t >= n) return; __syncthreads(); x[t] = 1;", "while (__syncthreads_or(x[t]-- > 0)) {}",
        "for (int i = 0; i < n; ++i) if (t / 32 == i) x[t] = __shfl_xor_sync(~0u, x[t], 1);",
        "int old = *x, seen; do old = atomicCAS(x, seen = old, old * 3); while (old != seen);"}) {
    EXPECT_EQ(plan(body).level, "regions") << body;
  }
  for (const auto& [body, reason] :
       {std::pair("while (atomicCAS(x, 0, 1)) {}", "a loop waits"),
        {"for (int i = 0; i < x[t / 32]; ++i) __syncthreads(); x[t + 2] = 1; __syncthreads(); x[t "
         "+ 2] += x[t + 3];",
         "different barriers"},
        {"for (int i = 0; i < n; ++i) if (x[t] > i) x[t] = __shfl_xor_sync(~0u, i, 1);",
         "another branch or iteration"}}) {
    const ExecutionPlan found = plan(body);
    EXPECT_EQ(found.level, "warps") << body;
    EXPECT_EQ(found.remarks.front().place, "source.cu:3");
    EXPECT_THAT(found.remarks.front().text, HasSubstr(reason));
  }
  const ExecutionPlan recursive = plan("x[t] = f(n);");
  EXPECT_EQ(recursive.level, "threads");
  EXPECT_EQ(recursive.remarks.front().place, "source.cu:1");
}

}  // namespace
}  // namespace lanewise
