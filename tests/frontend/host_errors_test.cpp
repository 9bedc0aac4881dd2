// Errors outside kernels that could still change one, or hide one, fail the compile.

#include "frontend/host_code_test.h"

namespace lanewise::test {
namespace {

class HostErrors : public HostCodeTest {
 protected:
  // Each source gets host code with an error of its own, which must not be the one reported.
  static void expect_errors(std::initializer_list<std::pair<const char*, const char*>> cases) {
    for (const auto& [source, cause] : cases) {
      SCOPED_TRACE(source);
      try {
        kernels_of(fmt::format("void host() {{ harmless(); }}\n{}", source));
        ADD_FAILURE() << "it compiles";
      } catch (const CompileError& error) {
        EXPECT_THAT(error.what(), testing::HasSubstr(cause));
        EXPECT_THAT(error.what(), testing::Not(testing::HasSubstr("harmless")));
      }
    }
  }
};
LANEWISE_ON_CPU_AND_GPU(HostErrors);

TEST_P(HostErrors, InDeviceCode) {
  expect_errors({
      {"__global__ void g(int* x) { *x = nothing; }", "'nothing'"},
      {"__global__ void g(int* x) { *x = CUBLAS_OP_N; }", "'CUBLAS_OP_N'"},
      {"__global__ void g(cudnnDataType_t) {}", "'cudnnDataType_t'"},
      {"__device__ int unused() { return nothing; }", "'nothing'"},
      {"__constant__ int table[] = {1, nothing};", "'nothing'"},
      {"int f() { return 1; } __global__ void g(int* x) { *x = f(); }", "__host__ function"},
      {"template <class T> __global__ void g(T x) { x.no; } void f() { g<<<1, 1>>>(1); }", "x.no"},
      {"template <int n> __global__ void __launch_bounds__(nothing) g() {}", "'nothing'"},
  });
}

TEST_P(HostErrors, InTheTypesOfAKernel) {
  expect_errors({
      {"typedef Unknown real; __global__ void g(real* x) { *x = 1; }", "'Unknown'"},
      {"using real = GLfloat; __global__ void g(real*) {}", "'GLfloat'"},
      {"struct S { cudnnHandle_t h; int n; }; __global__ void g(S) {}", "'cudnnHandle_t'"},
      {"struct S { no::Vector<int> v; int n; }; __global__ void g(S* s) { s->n = 1; }", "'no'"},
      {"struct S : Unknown { int n; }; __global__ void g(S* s) { s->n = 1; }", "Unknown"},
      {"struct alignas(nothing) S { int n; }; __global__ void g(S) {}", "'nothing'"},
      {"struct S { int a[nothing]; }; struct T { S s; }; __global__ void g(T*) {}", "'nothing'"},
      {"template <class T> struct S { static_assert(sizeof(T) == 1); };"
       "void f() { S<int> first; } __global__ void g(S<int>) {}",
       "static assertion"},
  });
}

TEST_P(HostErrors, InTheValuesOfAKernel) {
  expect_errors({
      {"const int n = nothing; __global__ void g(int* x) { *x = n; }", "'nothing'"},
      {"constexpr int n = CUDNN_MAJOR; __global__ void g(int* x) { *x = n; }", "'CUDNN_MAJOR'"},
      {"const int n[2] = {1, nothing}; __global__ void g(int* x) { *x = n[1]; }", "'nothing'"},
      {"enum { a = nothing, b }; __global__ void g(int* x) { *x = b; }", "'nothing'"},
      {"struct S { int n = nothing; }; __global__ void g(S* s) { *s = S(); }", "'nothing'"},
      {"constexpr int f(int n) { nothing; return n; } __global__ void g(int* x) { *x = f(*x); }",
       "'nothing'"},
      {"struct S { Unknown u; }; constexpr int n = sizeof(S);"
       "__global__ void g(int* x) { *x = n; }",
       "'Unknown'"},
      {"const int n = 1; const int n = 2; __global__ void g(int* x) { *x = n; }", "redefinition"},
      {"Unknown v; __global__ void g(int* x) { *x = v.n; }", "'Unknown'"},
      {"template <class F> __global__ void g(F f) { f(); }"
       "void f(int* x) { GLfloat v; g<<<1, 1>>>([=] __device__ { *x = sizeof v; }); }",
       "'GLfloat'"},
  });
}

TEST_P(HostErrors, InAnOverloadOrSpecialisation) {
  expect_errors({
      {"__device__ int f(float) { return 1; } __device__ int f(GLuint) { return 2; }"
       "__global__ void g(int* x) { *x = f(1u); }",
       "'GLuint'"},
      {"constexpr int f(float) { return 1; } constexpr int f(Unknown) { return 2; }"
       "__global__ void g(int* x) { *x = f(1u); }",
       "'Unknown'"},
      {"template <class T> struct Size { static constexpr int n = 1; };"
       "template <> struct Size<Unknown> { static constexpr int n = 2; };"
       "__global__ void g(int* x) { *x = Size<float>::n; }",
       "'Unknown'"},
  });
}

TEST_P(HostErrors, InWhatChoosesAnInstance) {
  expect_errors({
      {"void f() { k<Unknown><<<1, 1>>>(nullptr); }", "'Unknown'"},
      {"void f() { k<GLfloat><<<1, 1>>>(nullptr); }", "'GLfloat'"},
      {"void f() { k<<<1, 1>>>(not_declared()); }", "'not_declared'"},
      {"void f() { Unknown* x; k<<<1, 1>>>(x); }", "'Unknown'"},
      {"typedef Unknown real; void f(real* x) { auto y = x; k<<<1, 1>>>(y); }", "'Unknown'"},
      {"typedef Unknown real; template <class T> void run() { k<T><<<1, 1>>>(nullptr); }"
       "void f() { run<real>(); }",
       "'Unknown'"},
      {"enum { a = nothing, b }; void f() { k<char[b]><<<1, 1>>>(nullptr); }", "'nothing'"},
      {"template <class T> void run(T x) { k<<<1, 1>>>(x.no); } void f() { run(1); }", "x.no"},
      {"template <class T> void run() { k<T><<<1, 1>>>(nullptr); } template void run<Unknown>();",
       "'Unknown'"},
      {"void f() { auto run = [](auto* x) { k<<<1, 1>>>(x); }; run(nothing); }", "'nothing'"},
  });
}

TEST_P(HostErrors, ThatHideAKernel) {
  expect_errors({
      {"__globl__ void g() {}", "'__globl__'"},
      {"void f() { if (true) {\n} __global__ void g() {}", "hides this kernel"},
  });
}

TEST_P(HostErrors, OfThePreprocessor) {
  expect_errors({{"#include \"sizes.h\"", "'sizes.h' file not found"},
                 {"#include <cublas_utils.h>", "'cublas_utils.h' file not found"},
                 {"#include <cuda_fp3.h>", "'cuda_fp3.h' file not found"},
                 {"#error no such platform", "no such platform"}});
}

TEST_P(HostErrors, UnderTheVersionOfAnAbsentLibrary) {
  const auto under_version = [](const char* then, const char* otherwise, const char* rest) {
    return fmt::format(
        "#include <cublas_v2.h>\n#if CUBLAS_VER_MAJOR > 11\n{}\n#else\n{}\n#endif\n{}", then,
        otherwise, rest);
  };
  constexpr const char* user = "__global__ void k(int* x) { *x = N; }";
  for (const std::string& source :
       {under_version("#define N 1", "#define N 2", user),
        under_version("const int N = 1;", "const int N = 2;", user),
        under_version("__global__ void k(int* x) { *x = 1; }", "", "")}) {
    expect_errors({{source.c_str(), "CUBLAS_VER_MAJOR"}});
    EXPECT_EQ(result_of(source, {.flags = {"-DCUBLAS_VER_MAJOR=13"}}), 1);
  }
}

TEST_P(HostErrors, WithNoHostCodeToBlame) {
  EXPECT_THAT([] { kernels_of("struct S { int n }"); }, throws<CompileError>("expected ';'"));
}

TEST_P(HostErrors, LegacyReferencesNameTheirReplacement) {
  expect_errors({{"texture<float, 1, cudaReadModeElementType> t;", "cudaTextureObject_t"},
                 {"static surface<void, 2> s;", "cudaSurfaceObject_t"}});
  EXPECT_THAT([] { compile("texture<float> t; __global__ void g() {}"); },
              throws<CompileError>("cudaTextureObject_t"));
}

}  // namespace
}  // namespace lanewise::test
