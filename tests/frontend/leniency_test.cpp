// What nvcc accepts and stock Clang does not.

#include "frontend/evaluate.h"

namespace lanewise::test {
namespace {

class Leniency : public EvaluatingTest {};
LANEWISE_ON_CPU_AND_GPU(Leniency);

TEST_P(Leniency, OneDeclarationGivesTheExecutionSpace) {
  for (const char* declarations : {
           "__device__ int f(int = 7); int f(int x) { return x; }",
           "__host__ __device__ int f(); __device__ int f() { return 7; }",
           "template <class T = int> __device__ T f(); template <class T> T f() { return 7; }",
           "struct S { __device__ int g(); }; int S::g() { return 7; }\n#define f S().g",
           "struct S { S(); int n; }; __device__ S::S() : n(7) {}\n#define f() S().n",
           "template <class T> struct S { __device__ static T g(); };"
           "template <class T> T S<T>::g() { return 7; }\n#define f S<int>::g",
           "class S { friend int f(); static const int n = 7; }; __device__ int f() { return S::n; "
           "}",
       }) {
    EXPECT_EQ(
        result_of(fmt::format("{}\n__global__ void k(int* out) {{ *out = f(); }}", declarations)),
        7)
        << declarations;
  }
  EXPECT_EQ(result_of("__global__ void k(int*); void k(int* out) { *out = blockDim.x; }"), 1);
}

TEST_P(Leniency, AKernelIsNeverTakenForABrokenHostFunction) {
  EXPECT_THAT(
      [] {
        compile(
            "template <class T> __global__ void k(T*) {}\n"
            "template <> void k<int>(int*) {}");
      },
      throws<CompileError>("template <> void k<int>"));
}

TEST_P(Leniency, ASourceMayDefineABuiltInFunction) {
  EXPECT_EQ(result_of(R"(
      __device__ int abs(int) { return 1; }
      __host__ __device__ int min(int, int) { return 20; }
      __global__ void k(int* out) { *out = abs(*out) + min(*out, 5) + min(300.0f, 400.0f); })"),
            321);
}

TEST_P(Leniency, AHostDeviceFunctionMayCallTheHostUntilAKernelCallsIt) {
  constexpr std::string_view source = R"(
      #include <stdlib.h>
      __host__ __device__ int f() { return rand(); }
      int main() { return f(); }
      __global__ void k(int* out) { *out = VALUE; })";
  EXPECT_EQ(result_of(source, {.flags = {"-DVALUE=3"}}), 3);
  EXPECT_THAT([&] { compile(source, {.flags = {"-DVALUE=f()"}}); }, throws<CompileError>("'rand'"));
}

TEST_P(Leniency, SmallSlips) {
  EXPECT_EQ(result_of(R"(
      #define DIGITS "d"
      struct S { __device__ int S::f() { return sizeof("%"DIGITS); } };
      __global__ void k(int* out) {
        __device__ __shared__ int cell;
        #pragma unroll
        cell = S().f();
        *out = cell + __isShared(&cell);
      })"),
            4);
}

TEST_P(Leniency, LaunchesWithSplitBracketsOrShapesInBraces) {
  const Program program =
      compile(R"(
      template <class T> struct S {};
      template <class T> short operator<<(int, S<T>);
      template <class T> __global__ void k(T* out) { *out = sizeof("<< < >> >"); }
      #include "launch.h"
      int main() {
        k<int> << <1, 1 >> > (nullptr);
        k << < dim3(8 >> 1), 1 >> >((float*)0);
        k<char><<<1, 1>> >(0);
        k<double><<<{2, 2}, {unsigned{4}, 4, 1}, 0, 0>>>(0);
        int pairs[][2] = {{1, 2}, {3, 4}};
        k<decltype(operator<< <int>(1, {}))> << <1, 1>>>(0);
      })",
              {.headers = {{"launch.h", "void f() { k<long> << <{1, 2}, 1 >> >(0); }"}}});
  EXPECT_EQ(program.kernels().size(), 6);
  EXPECT_EQ(result_of(program, "k<int>"), 10);
}

TEST_P(Leniency, ExternSharedMemoryWithASizeIsStatic) {
  EXPECT_EQ(result_of(R"(
      __device__ void fill() { extern __shared__ int cells[8]; cells[3] = 40; }
      __global__ void k(int* out) {
        extern __shared__ int cells[8];
        extern __shared__ int single;
        fill();
        single = 2;
        __syncthreads();
        *out = cells[*out + 3] + single;
      })"),
            42);
}

TEST_P(Leniency, ACaseLabelMayFollowAnInitialisedVariable) {
  EXPECT_EQ(result_of(R"(
      template <int n> __device__ int f(int x) {
        switch (x) { case 1: int a = n; return a; case 0: a = 30; return a; }
        return 0;
      }
      __global__ void k(int* out) { *out = f<4>(*out) + f<4>(*out + 1); })"),
            34);
}

TEST_P(Leniency, WhatGccsLibraryDeclaresNeedsNoInclude) {
  EXPECT_EQ(result_of(R"(
      __global__ void k(int* out) {
        *out = std::min<int>(std::numeric_limits<std::uint8_t>::max(), 300) + std::is_same_v<int, int>;
      })"),
            256);
  EXPECT_EQ(result_of(R"(
      #include <bits/stdc++.h>
      #include <crt/host_defines.h>
      #include <sm_61_intrinsics.h>
      using namespace std;
      __global__ void k(int* out) { *out = max(gcd(12, 18), 2); })"),
            6);
}

TEST_P(Leniency, KernelsWithOneNameAreNumbered) {
  const Program program = compile(R"(
      __global__ void f(int* out) { *out = 1; }
      __global__ void f(void* out) { *(int*)out = 2; })");
  EXPECT_EQ(result_of(program, "f#1"), 1);
  EXPECT_EQ(result_of(program, "f#2"), 2);
}

TEST_P(Leniency, DpxIntrinsics) {
  EXPECT_THAT(evaluate<unsigned>(R"(
      bool high, low;
      out[0] = __vimax3_s32(-1, in[0], -7);
      out[1] = __vimin3_u32(-1, in[0], 7);
      out[2] = __viaddmax_s32_relu(-9, in[0], -7);
      out[3] = __viaddmin_s16x2(0x0001ffff, in[0], 0x00050005);
      out[4] = __vimin_s16x2_relu(0xffff0009, in[0]);
      out[5] = __vibmax_u16x2(0x00000001, in[0], &high, &low);
      out[6] = high * 2 + low;)",
                                 {3}, 7),
              testing::ElementsAre(3, 3, 0, 0x00010002, 3, 3, 2));
}

TEST_P(Leniency, InlinePtxNeedsNoEscapesOrCommas) {
  EXPECT_EQ(result_of(R"(
      struct S {
        __device__ int add(int a, int b) { asm("add.s32 %0, %1, %2;" : "=r"(a) : "r"(a) "r"(b)); return a; }
      };
      __global__ void k(int* out) {
        int a, b;
        asm("mov.u32 %0, %ntid.x; mov.u32 %1, %%ntid.y;" : "=r"(a), "=r"(b));
        asm("{ .reg .b32 %t; mov.u32 %t, %laneid; }");
        *out = S().add(a, b);
      })"),
            2);
}

}  // namespace
}  // namespace lanewise::test
