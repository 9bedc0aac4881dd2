// Template kernels that are asked for after their program was compiled.

#include <filesystem>
#include <fstream>

#include "support/device_test.h"

namespace lanewise {
namespace {

using testing::ElementsAre;

class Instances : public test::DeviceTest {
 protected:
  static int result_of(const Kernel& kernel, const auto&... more) {
    const Buffer<int> out = device().zeros<int>(1);
    kernel.launch({}, out, more...);
    return out.download()[0];
  }
};
LANEWISE_ON_CPU_AND_GPU(Instances);

TEST_P(Instances, UseTheHeadersThatTheProgramRead) {
  const std::filesystem::path folder = fmt::format("{}instances-{}", testing::TempDir(), getpid());
  create_directory(folder);
  std::ofstream(folder / "value.h") << "#define VALUE 1\n";
  const char* source = R"(
      #include "value.h"
      #if __has_include("more.h")
      #define MORE 10
      #else
      #define MORE 0
      #endif
      template <class T> __global__ void k(int* out) { *out = VALUE + MORE; })";
  const Program program = compile(source, {.directory = folder});
  EXPECT_FALSE(program.is_outdated());
  std::ofstream(folder / "value.h") << "#define VALUE 2\n";
  std::ofstream(folder / "more.h") << "\n";
  EXPECT_TRUE(program.is_outdated());
  EXPECT_EQ(result_of(compile(source, {.directory = folder}).kernel("k<int>")), 12);
  EXPECT_EQ(result_of(program.kernel("k<int>")), 1);
  remove_all(folder);
  EXPECT_EQ(result_of(program.kernel("k<float>")), 1);
}

TEST_P(Instances, ShareVirtualFunctions) {
  const Program program = compile(R"(
      struct Base { __device__ virtual int f() = 0; };
      template <int N> struct Derived : Base { __device__ int f() { return N; } };
      template <int N> __global__ void make(Base** place) { *place = new Derived<N>; }
      __global__ void use(int* out, Base** place) { *out = (*place)->f(); }
      template <int N> __global__ void scale(int* out, Base** place) { *out = N * (*place)->f(); })");
  const AnyBuffer place = device().zero_bytes(8);
  const Buffer<int> out = device().zeros<int>(2);
  const Kernel use = program.kernel("use"), chosen = use.with("unroll=1");
  const Launch prepared = use.prepare({}, out, place);
  Graph graph(device());
  graph.launch(use, {}, out.slice(1), place);
  const Executable executable = graph.compile();

  for (const int n : {2, 3}) {
    program.kernel(fmt::format("make<{}>", n)).launch({}, place);
    EXPECT_EQ(result_of(use, place), n);
    EXPECT_EQ(result_of(chosen, place), n);
    EXPECT_EQ(result_of(program.kernel("scale<10>"), place), 10 * n);
    prepared.run();
    executable.run();
    EXPECT_THAT(out.download(), ElementsAre(n, n));
  }
}

TEST_P(Instances, ShareFunctionPointersAndKernels) {
  const Program program = compile(R"(
      __device__ int (*function)();
      __device__ void (*child)(int*);
      template <int N> __device__ int constant() { return N; }
      template <int N> __global__ void add(int* out) { *out += N; }
      template <int N> __global__ void choose() { function = constant<N>; child = add<10 * N>; }
      __global__ void use(int* out) { *out = function(); child<<<1, 1>>>(out); })");
  const Kernel use = program.kernel("use");
  for (const int n : {2, 3}) {
    program.kernel(fmt::format("choose<{}>", n)).launch({});
    EXPECT_EQ(result_of(use), 11 * n);
  }
}

TEST_P(Instances, ShareStaticVariablesEvenIfOnlyTheyLaunch) {
  const Program program = compile(R"(
      static __device__ int total;
      __global__ void child() { total += 1; }
      template <int N> __global__ void parent() { total += N; child<<<1, 1>>>(); }
      __global__ void read(int* out) { *out = total; })");
  program.kernel("parent<4>").launch({});
  EXPECT_EQ(result_of(program.kernel("read")), 5);
}

TEST_P(Instances, MayBeNamedWithCharacters) {
  const Program program = compile("template <char C> __global__ void k(int* out) { *out = C; }");
  for (const char letter : std::string_view(">)(;{\"# /")) {
    EXPECT_EQ(result_of(program.kernel(fmt::format("k<'{}'>", letter))), letter);
  }
  EXPECT_EQ(result_of(program.kernel("k<'\\''>")), '\'');
  EXPECT_EQ(result_of(program.kernel("k<'\\x41' % 60>")), 5);
  EXPECT_THROW(program.kernel("k<'a'>); int b = ('b'"), CompileError);
}

}  // namespace
}  // namespace lanewise
