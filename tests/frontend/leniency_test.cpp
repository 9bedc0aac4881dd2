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
