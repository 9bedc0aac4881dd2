// Options, headers, several sources, and what goes wrong with them.

#include "frontend/evaluate.h"

namespace lanewise {
namespace {

using test::throws;
using testing::HasSubstr;
using Flags = std::vector<std::string>;

class Sources : public test::EvaluatingTest {};
LANEWISE_ON_CPU_AND_GPU(Sources);

constexpr std::string_view store_value = "__global__ void k(int* out) { *out = VALUE; }";

TEST_P(Sources, MacrosInEverySpelling) {
  for (const Flags& flags :
       {Flags{"-DVALUE=4"}, Flags{"-D", "VALUE=4"}, Flags{"-D VALUE=2 + 2"},
        Flags{"--define-macro=VALUE=4"}, Flags{"--define-macro", "VALUE=4"},
        Flags{"-DVALUE", "-UVALUE", "-DVALUE=4"}, Flags{"-include", "value.h"}}) {
    EXPECT_EQ(result_of(store_value, {.flags = flags, .headers = {{"value.h", "#define VALUE 4"}}}),
              4)
        << flags[0];
  }
}

TEST_P(Sources, GuardedKernelsAreNotEmpty) {
  EXPECT_EQ(
      result_of(
          store_value,
          {.flags = {"-DVALUE=__CUDACC__ && __CUDACC_VER_MAJOR__ >= 12 && __CUDA_ARCH__ >= 700"}}),
      1);
}

TEST_P(Sources, IgnoredOptionsLeaveANote) {
  const Program program =
      compile(store_value, {.flags = {"-DVALUE", "-O3", "-arch=sm_90", "-Xcompiler", "-fPIC",
                                      "-lineinfo", "--extended-lambda", "--maxrregcount=64"}});
  EXPECT_THAT(program.notes(), HasSubstr("'-Xcompiler -fPIC' is ignored"));
  EXPECT_EQ(result_of(program), 1);
}

TEST_P(Sources, BadOptionsAreErrors) {
  const auto with = [](const char* flag) { return [flag] { compile("", {.flags = {flag}}); }; };
  EXPECT_THAT(with("--use_fast_mat"), throws<CompileError>("unknown", "did you mean"));
  EXPECT_THAT(with("--fmad=maybe"), throws<CompileError>("true or false"));
  EXPECT_THAT(with("-std=c++99"), throws<CompileError>("c++20"));
  EXPECT_THAT(with("-I"), throws<CompileError>("'-I' needs a value"));
}

TEST_P(Sources, DeviceCanBeTheDefaultSpace) {
  constexpr std::string_view source =
      "int two() { return 2; }\n__global__ void k(int* out) { *out = two(); }";
  EXPECT_EQ(result_of(source, {.flags = {"-default-device"}}), 2);
  EXPECT_THAT([&] { compile(source); }, throws<CompileError>("__host__ function"));
}

TEST_P(Sources, NdebugRemovesAssertions) {
  EXPECT_EQ(
      result_of("__global__ void k(int* out) { assert(*out); *out = 3; }", {.flags = {"-DNDEBUG"}}),
      3);
}

TEST_P(Sources, HeadersAsStringsWithByteOrderMarksAndCrlf) {
  const CompileOptions options{
      .headers = {
          {"lib/a.h", "\xEF\xBB\xBF#pragma once\r\n#include \"b.h\"\r\nconstexpr int a = b;"},
          {"lib/b.h", "#define B \\\r\n 6\r\nconstexpr int b = B;"}}};
  EXPECT_EQ(result_of("\xEF\xBB\xBF#include \"lib/a.h\"\r\n#include <lib/a.h>\r\n"
                      "__global__ void k(int* out) { *out = a; }\r\n",
                      options),
            6);
}

TEST_P(Sources, SeveralSourcesLinkAndKeepTheirOwnStatics) {
  const Program program =
      device().compile_sources({{"a.cu", R"(#include "common.h"
                   static __device__ int own = 1;
                   __device__ int from_b();
                   template <int n> __global__ void k(int* out) { *out = n + own + from_b() + shared_value; })"},
                                {"b.cu", R"(#include "common.h"
                   static __device__ int own = 10;
                   __constant__ int shared_value = 300;
                   __device__ int from_b() { return twice(own); })"}},
                               {.headers = {{"common.h",
                                             "extern __constant__ int shared_value;\ninline "
                                             "__device__ int twice(int x) { return 2 * x; }"}}});
  EXPECT_EQ(result_of(program, "k<4000>"), 4321);
}

TEST_P(Sources, TwoDefinitionsAreAnError) {
  const std::string text = "__device__ int f() { return 1; }";
  EXPECT_THAT([&] { device().compile_sources({{"a.cu", text}, {"b.cu", text}}); },
              throws<CompileError>("b.cu", "'f()' is already defined"));
}

TEST_P(Sources, ErrorsQuoteTheirLine) {
  const auto with = [](const char* text) {
    return [text] { device().compile_sources({{"my kernel.cu", text}}); };
  };
  EXPECT_THAT(with("__global__ void k(int* out) {\n  *out = nothing;\n}"),
              throws<CompileError>("my kernel.cu:2", "*out = nothing;"));
  EXPECT_THAT(with("__device__ int f(int);\n\n__global__ void k(int* out) { *out = f(1); }"),
              throws<CompileError>("my kernel.cu:3", "'f(int)' has no definition", "*out = f(1);"));
}

}  // namespace
}  // namespace lanewise
