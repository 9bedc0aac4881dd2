// C++ and CUDA as people write them.

#include "frontend/evaluate.h"

namespace lanewise {
namespace {

using testing::ElementsAre;

class Language : public test::EvaluatingTest {};
LANEWISE_ON_CPU_AND_GPU(Language);

TEST_P(Language, ClustersAreRefusedByName) {
  EXPECT_THAT([] { compile("__global__ void __cluster_dims__(2, 1, 1) k() {}"); },
              test::throws<CompileError>(":1:", "clusters are not supported"));
}

TEST_P(Language, BuiltinVariablesAreOrdinaryStructs) {
  const auto out = device().zeros<int>(1);
  kernel(R"(
      __device__ int volume(const dim3& d) { return d.x * d.y * d.z; }
      __global__ void k(int* out) {
        const uint3 thread = threadIdx;
        auto grid = [] { return gridDim; };
        if (thread.x == 1 && thread.y == 2) *out = 100 * volume(blockDim) + volume(grid());
      })")
      .launch({.grid = {1, 5}, .block = {2, 3}}, out);
  EXPECT_THAT(out.download(), ElementsAre(605));
}

TEST_P(Language, MathOverloadsResolveAsWithNvcc) {
  EXPECT_EQ(result_of(R"(
      #include <cmath>
      template <class T, class U> __device__ void is(U) { static_assert(__is_same(T, U)); }
      __global__ void k(int* out) {
        is<unsigned>(min(threadIdx.x, 1)), is<double>(max(1.0f, 2.0)), is<int>(min('a', 'b'));
        is<size_t>(min(sizeof(int), sizeof(long))), is<long long>(abs(-1LL)), is<float>(abs(1.f));
        is<float>(pow(2.f, 2)), is<double>(pow(2, 2.f)), is<double>(sqrt(2)), is<bool>(isnan(1));
        is<float>(std::exp(1.f)), is<double>(fmin(1.f, 0)), is<int>(__shfl_sync(1, short(), 0));
        *out = std::pow(3, 2) + 0.5;
      })"),
            9);
}

TEST_P(Language, TheStandardLibraryWorksOnTheDevice) {
  constexpr std::string_view source = R"(
      #include <algorithm>
      #include <array>
      #include <complex>
      #include <limits>
      #include <new>
      #include <numeric>
      #include <tuple>
      #include <type_traits>
      #include <utility>
      __global__ void k(int* out) {
        std::array<int, 3> a{*out + 3, 1, 2};
        std::swap(a[0], a[2]);
        const auto [first, largest] = std::make_tuple(a[0], std::max({a[0], a[1], a[2]}));
        static_assert(std::is_signed_v<char> && std::numeric_limits<float>::digits == 24);
        const auto square = std::complex<float>(0, first) * std::complex<float>(0, largest);
        new (out) int(10 * std::accumulate(a.begin(), a.end(), 0) + square.real());
      })";
  EXPECT_EQ(result_of(source), 54);
  EXPECT_EQ(result_of(source, {.flags = {"-std=c++20"}}), 54);
}

TEST_P(Language, CHeadersAreBuiltIn) {
  std::string source;
  for (const char* name : {"assert", "float", "inttypes", "limits", "math", "stddef", "stdint",
                           "stdio", "stdlib", "string", "time"}) {
    source += fmt::format("#include <{0}.h>\n#include <c{0}>\n", name);
  }
  source += R"(
      #include <cuComplex.h>
      #include <cuda.h>
      #include <cuda_runtime.h>
      #include <device_launch_parameters.h>
      #include <math_constants.h>
      __global__ void k(int* out) {
        static_assert(FLT_MAX > INT_MAX && sizeof(std::uint64_t) == 8 && CUDART_PI == M_PI);
        *out = cuCimagf(cuCdivf(make_cuComplex(-5, 10), make_cuComplex(1, 2))) + UINT8_MAX;
      })";
  EXPECT_EQ(result_of(source), 259);
}

TEST_P(Language, SourcesMayDefineOrAssumeTheCTypes) {
  EXPECT_EQ(result_of(R"(typedef unsigned long long uint64_t;
                         const int M_PI = 3;
                         struct half { int x; };
                         __global__ void k(int* out) { *out = half{M_PI}.x; })"),
            3);
  EXPECT_EQ(result_of("__global__ void k(int32_t* out) { *out = uint(M_PI) + (INT_MAX > 0); }"), 4);
}

TEST_P(Language, HostCodeIsSkipped) {
  EXPECT_EQ(result_of(R"(
      #include <cuda_runtime.h>
      #include <iostream>
      #include <vector>
      __global__ void k(int* out) { *out = 7; }
      void check(cudaError_t error, const std::vector<int>&) { std::cerr << cudaGetErrorString(error); }
      int main() {
        int* out;
        check(cudaMalloc(&out, 4), {});
        k<<<1, 1>>>(out);
      })"),
            7);
}

TEST_P(Language, HalfOperatorsCanBeTurnedOff) {
  constexpr std::string_view rest = R"(
      #include <cuda_fp16.h>
      __device__ int operator+(const half&, const half&) { return 5; }
      __global__ void k(int* out) { *out = half(1) + half(1); })";
  EXPECT_EQ(result_of(fmt::format("#define __CUDA_NO_HALF_OPERATORS__{}", rest)), 5);
  EXPECT_EQ(result_of(rest, {.flags = {"-D__CUDA_NO_HALF_OPERATORS__"}}), 5);
}

TEST_P(Language, StoredFunctionPointersOutliveTheirKernel) {
  const Program program = compile(R"(
      struct Shape { __device__ virtual int sides() const = 0; __device__ virtual ~Shape() {} };
      struct Square : Shape { __device__ int sides() const override { return 4; } };
      __device__ int twice(int x) { return 2 * x; }
      __device__ Shape* shape;
      __device__ int (*function)(int);
      __device__ const char* text;
      __global__ void store(int*) { shape = new Square, function = twice, text = "abc"; }
      template <int n> __global__ void use(int* out) {
        *out = n + function(shape->sides()) + (text[2] - "xa"[1 - *out]);
        delete shape;
      })");
  result_of(program, "store");
  EXPECT_EQ(result_of(program, "use<100>"), 110);
}

TEST_P(Language, PointersToMemberFunctions) {
  EXPECT_EQ(result_of(R"(
      struct S { __device__ int plain() { return 1; } __device__ virtual int other() { return 20; } };
      __global__ void k(int* out) {
        S s;
        int (S::*members[])() = {&S::plain, &S::other};
        *out = (s.*members[*out])() + (s.*members[*out + 1])();
      })"),
            21);
}

TEST_P(Language, VariablesKeepTheirInitialValuesUntilWritten) {
  const Program program = compile(R"(
      struct Entry { char tag; double weight; const int* target; };
      namespace ns { __constant__ int table[3] = {1, 2, 3}; }
      __device__ int cells[2] = {30, 40};
      __device__ Entry entry = {1, 100.0, &cells[1]};
      static __device__ int unused = 9;
      constexpr int squares[] = {0, 1000, 4000};
      __global__ void k(int* out) {
        static int calls = 0;
        *out = ns::table[1] + *entry.target + entry.weight + squares[++calls];
      })");
  EXPECT_EQ(result_of(program), 1142);
  program.symbol<int>("ns::table").write(std::vector{0, 7, 0});
  EXPECT_EQ(result_of(program), 4147);
  EXPECT_THAT(program.symbol<int>("unused").download(), ElementsAre(9));
}

TEST_P(Language, RestrictDoesNotHideOtherThreadsWrites) {
  const auto cells = device().zeros<int>(2), out = device().zeros<int>(2);
  kernel(R"(
      __device__ int exchange(int* __restrict__ cells, int me) {
        cells[me] = 1;
        __syncthreads();
        cells[me ^ 1] = 2;
        __syncthreads();
        return cells[me];
      }
      __global__ void k(int* cells, int* out) { out[threadIdx.x] = exchange(cells, threadIdx.x); })")
      .launch({.block = 2}, cells, out);
  EXPECT_THAT(out.download(), ElementsAre(2, 2));
}

TEST_P(Language, CacheHintsAndScopedAtomics) {
  constexpr std::string_view body = R"(
      const int4 wide = __ldcg(reinterpret_cast<const int4*>(in));
      __stcs(out, __ldg(in) + __ldcv(in + 1) + wide.w);
      atomicAdd_block(out + 1, 5), atomicMin_system(out + 1, -3), atomicCAS(out + 1, -3, 8);)";
  EXPECT_THAT(evaluate<int>(body, {1, 20, 0, 300}, 2), ElementsAre(321, 8));
}

}  // namespace
}  // namespace lanewise
