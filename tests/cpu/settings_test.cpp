// The CPU's settings. Most are read once, so each is tried in a new copy of the test program.

#include <sched.h>

#include <cstdlib>
#include <filesystem>

#include "support/device_test.h"

namespace lanewise {
namespace {

void expect_in_new_process(const char* setting, const char* value,
                           const std::function<void()>& body) {
  const auto run = [&] {
    setenv(setting, value, 1);
    body();
    std::_Exit(testing::Test::HasFailure() ? 1 : 0);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "") << setting << "=" << value;
}

// Uses SLEEF, the C library, fused multiply-add and halves, which each instruction set has its own
// way to reach.
std::vector<float> compute(Engine engine) {
  const Buffer<float> out = Device::cpu().zeros<float>(4096);
  Device::cpu()
      .compile(R"(
        #include <cuda_fp16.h>
        __global__ void k(float* out) {
          int i = blockIdx.x * blockDim.x + threadIdx.x;
          float x = i / 64.0f;
          out[i] = fmaf(x, 3, powf(x, 0.5f)) + float(sin(double(x)) + fmod(double(x), 7.0)) +
                   __half2float(__float2half(x / 4) * __float2half(2));
        })",
               {.engine = engine})
      .kernel("k")
      .launch({.grid = 64, .block = 64}, out);
  return out.download();
}

void check_results() {
  const std::vector<float> values = compute(Engine::automatic);
  EXPECT_EQ(values, compute(Engine::fibers));
  for (std::size_t i = 0; i < values.size(); i += 2) {
    const double x = static_cast<double>(i) / 64;
    EXPECT_NEAR(values[i], 3.5 * x + std::sqrt(x) + std::sin(x) + std::fmod(x, 7), 1e-4);
  }
}

TEST(CpuSettings, EveryInstructionSetComputesTheSameOnBothEngines) {
  expect_in_new_process("LANEWISE_CPU_ISA", "sse2", [] {
    EXPECT_EQ(Device::cpu().properties().architecture, "sse2");
    check_results();
  });
  expect_in_new_process("LANEWISE_CPU_ISA", "avx2", [] {
    EXPECT_NE(Device::cpu().properties().architecture, "avx512");
    check_results();
  });
  expect_in_new_process("LANEWISE_CPU_ISA", "avx512", check_results);
}

TEST(CpuSettings, ThreadCountIsApplied) {
  for (const int threads : {1, 7}) {
    expect_in_new_process("LANEWISE_THREADS", std::to_string(threads).c_str(), [&] {
      EXPECT_EQ(Device::cpu().properties().processors, threads);
      check_results();
    });
  }
}

TEST(CpuSettings, AffinityLimitsTheThreads) {
  expect_in_new_process("LANEWISE_THREADS", "", [] {
    cpu_set_t one{};
    CPU_SET(sched_getcpu(), &one);
    sched_setaffinity(0, sizeof one, &one);
    EXPECT_EQ(Device::cpu().properties().processors, 1);
  });
}

TEST(CpuSettings, BadValuesAreNamed) {
  for (const auto& [setting, value] : {std::pair{"LANEWISE_THREADS", "0"},
                                       {"LANEWISE_THREADS", "2x"},
                                       {"LANEWISE_CPU_ISA", "neon"}}) {
    expect_in_new_process(setting, value, [&] {
      EXPECT_THAT([] { Device::cpu(); }, test::throws<UsageError>(setting, value));
    });
  }
}

TEST(CpuSettings, DumpHoldsStagesAssemblyAndTimes) {
  const std::filesystem::path folder =
      testing::TempDir() + "lanewise dump " + std::to_string(getpid());
  setenv("LANEWISE_DUMP", folder.c_str(), 1);
  Device::cpu()
      .compile(R"(extern "C" __global__ void k(int* p) { *p = 1; })")
      .kernel("k")
      .compile(32);
  const Device gpu = Device::absent_cuda(90);
  const Kernel kernel =
      gpu.compile(R"(extern "C" __global__ void k(int* p) { p[threadIdx.x]++; })").kernel("k");
  kernel.compile(32);
  const Buffer<int> data = gpu.zeros<int>(32);
  Graph graph(gpu);
  for (int i = 0; i < 2; ++i) graph.launch(kernel, {.block = 32}, data);
  EXPECT_EQ(graph.compile().operations().size(), 1);
  unsetenv("LANEWISE_DUMP");
  for (const char* file :
       {"k.32x1x1.2-scalar.ll", "k.32x1x1.3.01-vectorize.ll", "k.32x1x1.s", "k.32x1x1.times",
        "k.32x1x1.sm_90.3-optimize.ll", "k.32x1x1.sm_90.ptx", "graph.1-fuse.txt"}) {
    EXPECT_GT(std::filesystem::file_size(folder / file), 0) << file;
  }
  std::filesystem::remove_all(folder);
}

}  // namespace
}  // namespace lanewise
