#include "check/check_test.h"

namespace lanewise {
namespace {

class CheckedWaits : public test::CheckTest {
 protected:
  // The statements start on line 4.
  static std::string run(const std::string& statements,
                         const LaunchConfig& config = {.block = 64}) {
    return check(R"(
      __global__ void k(int* a, int* b) {
        const int t = threadIdx.x, lane = t % 32;
      )" + statements +
                     "}",
                 config);
  }
};

TEST_F(CheckedWaits, ThreadsMustMeetAtOneBarrier) {
  EXPECT_THAT(run("if (t < 32) __syncthreads();\n else __syncthreads();"),
              says(":4: divergent barrier", "thread (0, 0, 0) waits at source.cu:4",
                   "thread (32, 0, 0) waits at another, at source.cu:5"));
  EXPECT_THAT(run("for (int i = 0; i <= t % 2; ++i) __syncthreads();\n __syncthreads();"),
              says("divergent barrier"));
  EXPECT_THAT(run("if (t >= 40) return;\n __syncthreads(); b[t] = 1;"), is_clean());
}

TEST_F(CheckedWaits, ALaneMustBeInItsOwnMask) {
  EXPECT_THAT(run("b[t] = __shfl_sync(0xffff, t, 0);"),
              says(":4: wrong mask in a shuffle", "thread (16, 0, 0)", "0x0000ffff"));
  EXPECT_THAT(run("b[t] = __ballot_sync(1, t);"), says(":4: wrong mask", "lane 1"));
}

TEST_F(CheckedWaits, AValueFromAnAbsentLaneMustNotBeStored) {
  const std::string half_sum = R"(if (lane >= 16) return; int v = t;
    for (int step = 8; step; step /= 2) v += __shfl_down_sync(0xffff, v, step);
  )";
  EXPECT_THAT(run(half_sum + "if (lane == 0) b[t] = v;"), is_clean());
  EXPECT_THAT(run(half_sum + "if (lane == 1) b[t] = v;"),
              says(":5: wrong mask or source lane", "thread (8, 0, 0) reads",
                   "thread (1, 0, 0) stores the undefined result at source.cu:6"));
  EXPECT_THAT(run("if (lane < 16) b[t] = __shfl_sync(~0u, t, 20);"), says(":4: wrong mask"));
  EXPECT_THAT(run("if (lane < 16) b[t] = __shfl_sync(~0u, t, 15);"), is_clean());
}

TEST_F(CheckedWaits, AMaskThatNamesWaitingLanesIsADeadlock) {
  EXPECT_THAT(run("if (lane < 16) b[t] = __shfl_sync(~0u, t, 0);\n __syncthreads();"),
              says(":4: deadlock", "mask 0xffffffff", "and 31 more wait at source.cu:5"));
}

TEST_F(CheckedWaits, ALockThatIsNeverReleasedIsADeadlock) {
  EXPECT_THAT(run("int tries = 0; while (atomicCAS(b, 0, 1) != 0) ++tries;\n"
                  "__syncthreads(); a[t] = tries;"),
              says(":4: deadlock", "thread (1, 0, 0) loops", "waits at source.cu:5"));
}

TEST_F(CheckedWaits, WaitingForALaterBlockNeedsACooperativeLaunch) {
  const std::string wait = "atomicAdd(b, 1); while (*(volatile int*)b < 4) {}";
  EXPECT_THAT(run(wait, {.grid = 4}), says(":4: deadlock", "cooperative launch"));
  EXPECT_THAT(run(wait, {.grid = 4, .cooperative = true}), is_clean());
}

TEST_F(CheckedWaits, PollingPlainMemoryIsARaceAndNoHang) {
  EXPECT_THAT(run("if (t == 0) while (*b == 0) {}\n if (t == 40) *b = 1;"),
              says("data race", "source.cu:4", "source.cu:5"));
}

TEST_F(CheckedWaits, WaitingForASlowThreadIsNoDeadlock) {
  EXPECT_THAT(run(R"(volatile int* flag = b;
    if (t == 0) while (*flag == 0) {}
    if (t != 32) return;
    for (const long long start = clock64(); clock64() - start < 1'200'000'000;) *flag;
    *flag = 1;)"),
              is_clean());
}

TEST_F(CheckedWaits, ABlockThatSkipsAGridSyncIsADeadlock) {
  EXPECT_THAT(check(R"(#include <cooperative_groups.h>
    __global__ void k(int* a, int* b) {
      if (blockIdx.x != 2) cooperative_groups::this_grid().sync();
    })",
                    {.grid = 4, .block = 32, .cooperative = true}),
              says(":3: deadlock in a grid sync", "block (2, 0, 0)"));
}

TEST_F(CheckedWaits, ATileOfALargeTileSharesItsCounter) {
  EXPECT_THAT(check(R"(#include <cooperative_groups.h>
    __global__ void k(int* a, int* b) {
      namespace cg = cooperative_groups;
      const auto tile = cg::tiled_partition<64>(cg::this_thread_block());
      b[threadIdx.x] = cg::tiled_partition<64>(tile).shfl(a[threadIdx.x], 40);
    })",
                    {.block = 128}),
              is_clean());
}

TEST_F(CheckedWaits, ALibraryBarrierOrdersItsThreadsAndCanDeadlock) {
  const Kernel k = checked(R"(#include <cuda/barrier>
    __global__ void k(int* a, int expected) {
      __shared__ cuda::barrier<cuda::thread_scope_block> barrier;
      if (threadIdx.x == 0) init(&barrier, expected);
      __syncthreads();
      const int other = a[63 - threadIdx.x];
      barrier.arrive_and_wait();
      a[threadIdx.x] = other;
    })");
  k.launch({.block = 64}, counting(), 64);
  EXPECT_THAT(report(), is_clean());
  k.launch({.block = 64}, counting(), 65);
  EXPECT_THAT(report(), says(":7: deadlock"));
}

TEST_F(CheckedWaits, AFailedAssertionFollowsWhatWasFound) {
  EXPECT_THAT(run("*b += 1; if (t == 5) __trap();"), says("data race", "then failed", "trap"));
  EXPECT_THAT([] { run("__trap();"); }, test::throws<DeviceError>("kernel 'k' failed", "trap"));
}

}  // namespace
}  // namespace lanewise
