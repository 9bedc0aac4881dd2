#include <fmt/format.h>

#include <numeric>
#include <thread>

#include "support/device_test.h"

namespace lanewise {
namespace {

using test::throws;
using testing::Each;
using testing::ElementsAre;

class Launches : public test::DeviceTest {};
LANEWISE_ON_EVERY_DEVICE(Launches);

constexpr const char* saxpy = R"(
  __global__ void k(int n, float a, const float* x, float* y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] += a * x[i];
  })";

TEST_P(Launches, GridsNumbersAndBuffersCauseNoCompile) {
  const Kernel k = kernel(saxpy);
  k.compile(64);
  const std::uint64_t compiles = compile_count();
  for (const int n : {1, 63, 1000}) {
    const Buffer<float> x = device().upload(std::vector(n, 2.0f)), y = device().zeros<float>(n);
    k.launch({.grid = ceil_div(n, 64), .block = 64}, n, n, x, y);
    EXPECT_THAT(y.download(), Each(2.0f * n));
  }
  EXPECT_EQ(compile_count(), compiles);
}

TEST_P(Launches, RawAddressesUseTheCodeOfTheirBuffers) {
  const Kernel k = kernel(saxpy);
  const Buffer<float> x = device().upload(std::vector(128, 2.0f)), y = device().zeros<float>(64);
  k.launch({.block = 64}, 64, 1, x, y);
  const std::uint64_t compiles = compile_count();
  k.launch({.block = 64}, 64, 2, Argument::address(x.data() + 64), Argument::address(y.data()));
  EXPECT_THAT(y.download(), Each(6));
  EXPECT_EQ(compile_count(), compiles);
}

TEST_P(Launches, PreparingCompilesButRunsNothing) {
  const Buffer<float> y = device().zeros<float>(8);
  const Launch launch =
      kernel(saxpy).prepare({.block = 8}, 8, 3, device().upload(std::vector(8, 1.f)), y);
  EXPECT_EQ(launch.code().engine, on_gpu() ? Engine::native : GetParam().engine);
  EXPECT_THAT(y.download(), Each(0));
  const std::uint64_t compiles = compile_count();
  launch.run();
  launch.run();
  EXPECT_THAT(y.download(), Each(6));
  EXPECT_EQ(compile_count(), compiles);
}

// Each kernel writes through `a`, then through another route to the same memory, and reads back.
TEST_P(Launches, HiddenAliasesAreRespected) {
  const Program program = compile(R"(
    struct Box { int* p; };
    __device__ int* stored;
    __device__ int variable;
    __device__ void probe(int* a, int* b) { *a = 1; *b = 2; *a = *a * 10; }
    __global__ void direct(int* a, int* b) { probe(a, b); }
    __global__ void boxed(int* a, Box b) { probe(a, b.p); }
    __global__ void table(int* a, int** b) { probe(a, *b); }
    __global__ void untyped(int* a, void* b) { probe(a, *(int**)b); }
    __global__ void integer(int* a, size_t b) { probe(a, (int*)b); }
    __global__ void global(int* a) { probe(a, stored); }
    __global__ void named(int* a) { probe(a, &variable); })");
  const Buffer<int> a = device().zeros<int>(4);
  const auto expect_alias = [&](const char* name, const Buffer<int>& first, const auto&... rest) {
    device().default_stream().zero(first);
    program.kernel(name).launch({}, first, rest...);
    EXPECT_EQ(first.download()[0], 20) << name;
  };
  struct Box {
    int* p;
  };
  const Buffer<int*> table = device().upload(std::vector{a.data()});
  program.symbol<int*>("stored").write(std::vector{a.data()});
  expect_alias("direct", a, a);
  expect_alias("direct", a, device().view(a.data(), 1));
  expect_alias("direct", a, Argument::address(a.data()));
  expect_alias("boxed", a, Box{a.data()});
  expect_alias("boxed", a, Argument::fields({{"p", a}}));
  expect_alias("table", a, table);
  expect_alias("untyped", a, table);
  expect_alias("integer", a, reinterpret_cast<std::uintptr_t>(a.data()));
  expect_alias("global", a);
  expect_alias("named", program.symbol<int>("variable"));
}

TEST_P(Launches, UnalignedSlicesWork) {
  const Kernel k = kernel(R"(
    __global__ void k(const int* in, int* out) {
      for (int i = 0; i < 4; ++i) out[4 * threadIdx.x + i] = in[4 * threadIdx.x + i];
    })");
  std::vector<int> values(16);
  std::iota(values.begin(), values.end(), 0);
  const Buffer<int> in = device().upload(values), out = device().zeros<int>(8);
  for (const int first : {0, 1, 2}) {
    k.launch({.block = 2}, in.slice(first), out);
    EXPECT_EQ(out.download(), std::vector(&values[first], &values[first + 8]));
  }
}

TEST_P(Launches, ImpossibleShapesAreRefused) {
  const Kernel k = kernel("__global__ void __launch_bounds__(128) k() {}");
  const auto refusal = [&](LaunchConfig config, const char* text) {
    EXPECT_THAT([&] { k.launch(config); }, throws<UsageError>("kernel 'k'", text));
  };
  refusal({.grid = 0}, "the grid is 0 x 1 x 1");
  refusal({.grid = {1, 65536}}, "the grid is 1 x 65536 x 1");
  refusal({.grid = (1ll << 32) + 1}, "4294967297");
  refusal({.block = -1}, "the block is -1");
  refusal({.block = {64, 32}}, "2048 threads");
  refusal({.block = 129}, "__launch_bounds__");
  refusal({.shared_bytes = -1}, "shared memory");
  refusal({.shared_bytes = 1 << 30}, "shared memory");
  k.launch({.block = 128});
  device().synchronize();
}

TEST_P(Launches, SharedMemoryMayExceed48Kilobytes) {
  for (const int fixed : {4, 13000}) {
    const int dynamic = 15000 - fixed;
    const Kernel k = kernel(fmt::format(R"(
      __global__ void k(int* out) {{
        __shared__ int a[{0}];
        extern __shared__ int b[];
        for (int i = threadIdx.x; i < {0}; i += blockDim.x) a[i] = 1;
        for (int i = threadIdx.x; i < {1}; i += blockDim.x) b[i] = 2;
        __syncthreads();
        for (int i = 63 - threadIdx.x; i < {0}; i += blockDim.x) atomicAdd(out, a[i]);
        for (int i = 63 - threadIdx.x; i < {1}; i += blockDim.x) atomicAdd(out, b[i]);
      }})",
                                        fixed, dynamic));
    const Buffer<int> out = device().zeros<int>(1);
    k.launch({.block = 64, .shared_bytes = 4 * dynamic}, out);
    EXPECT_THAT(out.download(), ElementsAre(fixed + 2 * dynamic));
  }
}

TEST_P(Launches, ThreadsShareAKernelAndCompileItOnce) {
  const Kernel k = kernel(saxpy);
  const Buffer<float> x = device().upload(std::vector(64, 1.0f));
  const std::uint64_t before = compile_count();
  k.prepare({.block = 32}, 32, 1, x, device().zeros<float>(32));
  const std::uint64_t stages = compile_count() - before;
  {
    std::vector<std::jthread> threads(4);
    for (std::jthread& thread : threads) {
      thread = std::jthread([&] {
        const Stream stream = device().create_stream();
        const Buffer<float> y = device().zeros<float>(64);
        for (int i = 0; i < 100; ++i) k.launch(stream, {.block = 64}, 64, 1, x, y);
        EXPECT_THAT(y.download(), Each(100));
      });
    }
  }
  EXPECT_EQ(compile_count(), before + 2 * stages);
}

TEST_P(Launches, PrintfReachesStandardOutput) {
  const Kernel k =
      kernel(R"(__global__ void k(int n) { printf("%s %d %.1f\n", "got", n, 0.5f); })");
  k.compile(1);
  testing::internal::CaptureStdout();
  k.launch({}, 7);
  device().synchronize();
  EXPECT_EQ(testing::internal::GetCapturedStdout(), "got 7 0.5\n");
}

TEST_P(Launches, AFailedAssertionNamesTheKernelAndTheCondition) {
  const auto run = [] {
    const Program program = compile(
        "#include <assert.h>\n__global__ void fine() {}\n"
        "__global__ void picky(int n) { assert(n > 0); }");
    program.kernel("fine").launch({});
    device().synchronize();
    program.kernel("picky").launch({}, 0);
    device().synchronize();
  };
  test::expect_device_fault(run, "n > 0.*kernel 'picky'|kernel 'picky'.*n > 0");
}

TEST_P(Launches, ACrashNamesTheKernel) {
  const auto run = [] {
    kernel("__global__ void wild(int* p) { *p = 1; }", "wild").launch({}, nullptr);
    device().default_stream().record().synchronize();
  };
  test::expect_device_fault(run, "kernel 'wild'");
}

}  // namespace
}  // namespace lanewise
