// What only the fiber engine can run, and the order in which it runs threads.

#include "support/device_test.h"

namespace lanewise {
namespace {

using testing::Each;
using testing::ElementsAre;

class Fibers : public test::DeviceTest {};
LANEWISE_ON_TARGETS(Fibers, test::cpu_fibers);

TEST_P(Fibers, LanesMeetAgainAfterDivergentVolatileCode) {
  const Buffer<int> out = device().zeros<int>(32);
  kernel(R"(
    __global__ void k(int* out, int first) {
      __shared__ volatile int s[32];
      int t = threadIdx.x;
      s[t] = t + 1;
      for (int d = first; d > 0; d /= 2) if (t < d) s[t] += s[t + d];
      out[t] = s[0];
    })")
      .launch({.block = 32}, out, 16);
  EXPECT_THAT(out.download(), Each(32 * 33 / 2));
}

TEST_P(Fibers, LanesThatSkipEarlyIterationsWaitForTheRest) {
  const Buffer<int> out = device().zeros<int>(4);
  kernel(R"(
    __global__ void k(volatile int* s, int n) {
      int t = threadIdx.x;
      for (int i = 1; i < n; ++i) if (t == n - 1 - i) s[t] = s[t + 1] + 1;
    })")
      .launch({.block = 4}, out, 4);
  EXPECT_THAT(out.download(), ElementsAre(3, 2, 1, 0));
}

TEST_P(Fibers, ActiveMaskFollowsBranches) {
  const Buffer<unsigned> out = device().zeros<unsigned>(12);
  kernel(R"(
    __global__ void k(unsigned* out) {
      int t = threadIdx.x;
      if (t % 3 == 0) out[t] = __activemask();
      out[6 + t] = __activemask();
    })")
      .launch({.block = 6}, out);
  EXPECT_THAT(out.download(), ElementsAre(9, 0, 0, 9, 0, 0, 63, 63, 63, 63, 63, 63));
}

TEST_P(Fibers, ThreadsCanWaitForLaterLanesAndWarps) {
  const Buffer<int> turn = device().zeros<int>(2);
  // The store makes the wait look like ordinary work, so only fairness can end it.
  kernel(R"(
    __global__ void k(volatile int* turn) {
      int mine = blockDim.x - 1 - threadIdx.x;
      while (turn[0] != mine) turn[1] = mine;
      turn[0] = mine + 1;
    })")
      .launch({.block = 70}, turn);
  EXPECT_EQ(turn.download()[0], 70);
}

TEST_P(Fibers, SpinLockSpansLanesWarpsAndBlocks) {
  const Buffer<int> state = device().zeros<int>(2);
  kernel(R"(
    __global__ void k(int* state) {
      while (atomicExch(state, 1) != 0) __nanosleep(20);
      __threadfence();
      state[1] += 1;
      __threadfence();
      atomicExch(state, 0);
    })")
      .launch({.grid = 8, .block = 100}, state);
  EXPECT_THAT(state.download(), ElementsAre(0, 800));
}

TEST_P(Fibers, RecursionReachesBarriersSharedMemoryAndVariables) {
  const Buffer<int> out = device().zeros<int>(2 * 64);
  kernel(R"(
    __device__ int scale = 3;
    __shared__ int s[64];
    __device__ int fold(int n) {
      if (n == 1) return s[0] * scale + blockIdx.x;
      if (threadIdx.x < n / 2) s[threadIdx.x] += s[threadIdx.x + n / 2];
      __syncthreads();
      return fold(n / 2) + 1;
    }
    __global__ void k(int* out) {
      s[threadIdx.x] = threadIdx.x;
      __syncthreads();
      out[blockIdx.x * 64 + threadIdx.x] = fold(64) - blockIdx.x;
    })")
      .launch({.grid = 2, .block = 64}, out);
  EXPECT_THAT(out.download(), Each(63 * 64 / 2 * 3 + 6));
}

TEST_P(Fibers, LargestLocalArraysSurviveABarrier) {
  const Buffer<int> out = device().zeros<int>(40);
  kernel(R"(
    __global__ void k(int* out, int step) {
      int local[128 * 1024];
      for (int i = 0; i < 128 * 1024; i += step) local[i] = i + threadIdx.x;
      __syncthreads();
      out[threadIdx.x] = local[100 * step] - threadIdx.x;
    })")
      .launch({.block = 40}, out, 1000);
  EXPECT_THAT(out.download(), Each(100'000));
}

TEST_P(Fibers, DeadlockIsAnError) {
  kernel(R"(
    __global__ void k(int* out) {
      if (threadIdx.x > 4) out[threadIdx.x] = __shfl_sync(0xffffffff, 1, 0);
      __syncthreads();
    })")
      .launch({.block = 32}, device().zeros<int>(32));
  EXPECT_THAT([] { device().synchronize(); },
              test::throws<DeviceError>("kernel 'k'", "deadlock", "thread (5, 0, 0)"));
}

}  // namespace
}  // namespace lanewise
