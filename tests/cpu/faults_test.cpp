// A kernel's fault on the CPU is an exception, and the process lives on.

#include <csignal>

#include "support/device_test.h"

namespace lanewise {
namespace {

class CpuFaults : public test::DeviceTest {
 protected:
  static void expect_fault(auto... parts) {
    EXPECT_THAT([] { device().synchronize(); }, test::throws<DeviceError>(parts...));
  }

  static Kernel store() { return kernel("__global__ void store(int* p) { *p = 7; }", "store"); }
};
LANEWISE_ON_TARGETS(CpuFaults, test::cpu_automatic, test::cpu_fibers);

TEST_P(CpuFaults, BadAccessNamesTheKernelAndLaterLaunchesWork) {
  const Kernel k = store();
  const Buffer<int> good = device().zeros<int>(1);
  for (int round = 0; round < 3; ++round) {
    k.launch({.grid = 100, .block = 64}, Buffer<int>());
    expect_fault("kernel 'store'", "memory access at 0x0");
    k.launch({}, good);
    EXPECT_EQ(good.download()[0], 7);
  }
}

TEST_P(CpuFaults, WritesPastABufferSpareTheHost) {
  const Kernel k = kernel("__global__ void k(int* p, long step) { for (;; p += step) *p = -1; }");
  const std::vector<std::vector<int>> host(1000, std::vector<int>(100, 7));
  for (const long step : {1, -1, 100'000}) {
    k.launch({}, device().zeros<int>(1), step);
    expect_fault("kernel 'k'", "memory access");
  }
  EXPECT_THAT(host, testing::Each(testing::Each(7)));
}

TEST_P(CpuFaults, EndlessRecursionIsAStackOverflow) {
  kernel(R"(
    __device__ int deeper(volatile int* p, int n) { return n < 0 ? 0 : deeper(p, n + 1) ^ *p; }
    __global__ void k(int* p) { *p = deeper(p, 0); })")
      .launch({}, device().zeros<int>(1));
  expect_fault("kernel 'k'", "stack overflow");
}

TEST_P(CpuFaults, TrapAndAssertionSayWhatHappened) {
  const Program program = compile(R"(#include <assert.h>
    __global__ void traps() { if (threadIdx.x == 3) __trap(); }
    __global__ void asserts(int n) { __syncthreads(); assert(threadIdx.x < n); })");
  program.kernel("traps").launch({.block = 8});
  expect_fault("kernel 'traps'", "trap");
  program.kernel("asserts").launch({.grid = 4, .block = 64}, 40);
  expect_fault("kernel 'asserts'", ":3", "threadIdx.x < n");
}

TEST_P(CpuFaults, HostFaultsReachTheEarlierHandler) {
  const auto crash_after_a_launch = [](bool with_handler) {
    if (with_handler) std::signal(SIGSEGV, [](int) { std::_Exit(42); });
    store().launch({}, device().zeros<int>(1));
    device().synchronize();
    int* volatile nowhere = nullptr;
    *nowhere = 1;
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(crash_after_a_launch(true), testing::ExitedWithCode(42), "");
  EXPECT_EXIT(crash_after_a_launch(false), testing::KilledBySignal(SIGSEGV), "");
}

}  // namespace
}  // namespace lanewise
