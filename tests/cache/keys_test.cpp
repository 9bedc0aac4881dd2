// What makes a program compile again, and what does not.

#include <set>

#include "cache/cache_test.h"

namespace lanewise::test {
namespace {

constexpr std::string_view store_value = R"(#include "value.h"
__global__ void k(int* out) { *out = VALUE; })";

class CacheKeys : public CachedDeviceTest {
 protected:
  void SetUp() override {
    CachedDeviceTest::SetUp();
    if (IsSkipped()) return;
    write("a/k.cu", store_value);
    write("a/value.h", "#define VALUE 1");
  }

  // The kernel's result in a new process, and whether anything was compiled.
  using Outcome = std::pair<int, bool>;
  static Outcome compiled(int value) { return {value, true}; }
  static Outcome cached(int value) { return {value, false}; }

  Outcome run(const fs::path& file = "a/k.cu", CompileOptions options = {}) {
    restart();
    options.compiler = compiler;
    int value = 0;
    const auto work = [&] { value = result_of(device().compile_file(root / file, options)); };
    const bool has_compiled = compiles_in(work) != 0;
    return {value, has_compiled};
  }

  void for_each_compiler(const std::function<void()>& body) {
    body();
    if (!on_gpu()) return;
    fs::remove_all(root);
    SetUp();
    compiler = Compiler::nvrtc;
    SCOPED_TRACE("NVRTC");
    body();
  }

  Compiler compiler = Compiler::clang;
};
LANEWISE_ON_CPU_AND_GPU(CacheKeys);

TEST_P(CacheKeys, CoverTheHeadersOfHostLibraries) {
  write("a/k.cu", R"(#include <mpi.h>
      #include <unistd.h>
      #ifndef VALUE
      #define VALUE STDOUT_FILENO
      #endif
      __global__ void k(int* out) { *out = VALUE; })");
  const CompileOptions options{.flags = {"-I", root / "mpi"}};
  EXPECT_EQ(run("a/k.cu", options), compiled(1));
  EXPECT_EQ(run("a/k.cu", options), cached(1));
  write("mpi/mpi.h", "#define VALUE 2");
  EXPECT_EQ(run("a/k.cu", options), compiled(2));
}

TEST_P(CacheKeys, CoverAHeadersContentsAndNotItsTime) {
  for_each_compiler([&] {
    write("a/other.cu", "__global__ void k(int* out) { *out = 9; }");
    EXPECT_EQ(run(), compiled(1));
    EXPECT_EQ(run("a/other.cu"), compiled(9));
    const auto time = fs::last_write_time(root / "a/value.h");
    fs::last_write_time(root / "a/value.h", time + std::chrono::hours(1));
    EXPECT_EQ(run(), cached(1));

    write("a/value.h", "#define VALUE 2");
    fs::last_write_time(root / "a/value.h", time);
    EXPECT_EQ(run(), compiled(2));
    EXPECT_EQ(run("a/other.cu"), cached(9));
    write("a/value.h", "#define VALUE 1");
    EXPECT_EQ(run(), cached(1));
    write("a/value.h", "#define VALUE 2");
    EXPECT_EQ(run(), cached(2));
    fs::remove(root / "a/value.h");
    EXPECT_THROW(run(), CompileError);
  });
}

TEST_P(CacheKeys, CoverWhetherTwoNamesAreOneFile) {
  write("a/k.cu", "__global__ void k(int* out) { *out = 0;\n#include \"p.h\"\n#include \"q.h\"\n}");
  constexpr std::string_view once = "#pragma once\n++*out;\n";
  write("a/p.h", once);
  fs::create_symlink("p.h", root / "a/q.h");
  EXPECT_EQ(run(), compiled(1));
  fs::remove(root / "a/q.h");
  write("a/q.h", once);
  EXPECT_EQ(run(), compiled(2));
  fs::remove(root / "a/q.h");
  fs::create_hard_link(root / "a/p.h", root / "a/q.h");
  EXPECT_EQ(run(), cached(1));
}

TEST_P(CacheKeys, SeeAnEditWithinOneProcess) {
  EXPECT_EQ(result_of(device().compile_file(root / "a/k.cu")), 1);
  write("a/value.h", "#include \"deep/er.h\"");
  for (const int value : {2, 3}) {
    write("a/deep/er.h", fmt::format("#define VALUE {}", value));
    EXPECT_EQ(result_of(device().compile_file(root / "a/k.cu")), value);
  }
}

TEST_P(CacheKeys, CoverANewFileThatShadowsAHeader) {
  for_each_compiler([&] {
    const CompileOptions options{.flags = {"-Inot_yet", "-Ifirst", "-I", "last"},
                                 .directory = root};
    write("b/k.cu", store_value);
    write("first/unrelated.h", "");
    write("last/value.h", "#define VALUE 4");
    EXPECT_EQ(run("b/k.cu", options), compiled(4));
    write("first/also_unrelated.h", "");
    EXPECT_EQ(run("b/k.cu", options), cached(4));
    write("first/value.h", "#define VALUE 5");
    EXPECT_EQ(run("b/k.cu", options), compiled(5));
    write("not_yet/value.h", "#define VALUE 6");
    EXPECT_EQ(run("b/k.cu", options), compiled(6));
  });
  compiler = Compiler::clang;
  write("b/value.h", "#define VALUE 7");
  EXPECT_EQ(run("b/k.cu", {.flags = {"-Inot_yet", "-Ifirst", "-I", "last"}, .directory = root}),
            compiled(7));
}

TEST_P(CacheKeys, CoverAFileThatWasOnlyTestedFor) {
  for_each_compiler([&] {
    write("a/value.h",
          "#if __has_include(\"x.h\")\n#define VALUE 2\n#else\n#define VALUE 1\n#endif");
    EXPECT_EQ(run(), compiled(1));
    write("a/x.h", "");
    EXPECT_EQ(run(), compiled(2));
  });
}

TEST_P(CacheKeys, CoverAHeaderThatAMacroNames) {
  for_each_compiler([&] {
    write("a/value.h", "#define NAME \"x.h\"\n#include NAME");
    for (const int value : {2, 3}) {
      write("a/x.h", fmt::format("#define VALUE {}", value));
      EXPECT_EQ(run(), compiled(value));
    }
  });
}

TEST_P(CacheKeys, CoverAFileThatShadowsABuiltInHeader) {
  const CompileOptions options{.flags = {"-Iinclude"}, .directory = root};
  write("a/value.h", "#include <math_constants.h>\n#ifndef VALUE\n#define VALUE 1\n#endif");
  EXPECT_EQ(run("a/k.cu", options), compiled(1));
  write("include/math_constants.h", "#define VALUE 2");
  EXPECT_EQ(run("a/k.cu", options), compiled(2));
}

TEST_P(CacheKeys, CoverOptionsAndHeadersGivenAsText) {
  write("a/value.h", "");
  EXPECT_EQ(run("a/k.cu", {.flags = {"-DVALUE=2"}}), compiled(2));
  EXPECT_EQ(run("a/k.cu", {.flags = {"-DVALUE=3"}}), compiled(3));
  EXPECT_EQ(run("a/k.cu", {.flags = {"-DVALUE=3", "-O1"}}), compiled(3));
  EXPECT_EQ(run("a/k.cu", {.flags = {"-DVALUE=2"}}), cached(2));
  EXPECT_EQ(run("a/k.cu", {.headers = {{"value.h", "#define VALUE 4"}}}), compiled(4));
  EXPECT_EQ(run("a/k.cu", {.headers = {{"value.h", "#define VALUE 5"}}}), compiled(5));
}

TEST_P(CacheKeys, CoverTheBlockShapeAndTheTarget) {
  const Kernel k = device().compile_file(root / "a/k.cu").kernel("k");
  std::set keys{k.compile(32).cache_key, k.compile(64).cache_key};
  if (!on_gpu()) keys.insert(k.with("engine=fibers").compile(32).cache_key);
  for (const int capability : {75, 86}) {
    const Device absent = Device::absent_cuda(capability);
    absent.set_cache(device().cache());
    keys.insert(absent.compile_file(root / "a/k.cu").kernel("k").compile(32).cache_key);
    absent.set_cache(KernelCache::default_cache());
  }
  EXPECT_EQ(keys.size(), on_gpu() ? 4 : 5);
}

TEST_P(CacheKeys, DoNotCoverWhereTheCheckoutLives) {
  for_each_compiler([&] {
    const auto run_in = [&](const std::string& folder) {
      const std::string at = root / folder;
      return run(folder + "/k.cu", {.flags = {"-I" + at + "/one", "-isystem", at + "/two",
                                              "-include", at + "/pre.h"}});
    };
    write("a/value.h", "#include <x.h>\n#include <y.h>");
    write("a/one/x.h", "#define VALUE (Y + PRE)");
    write("a/two/y.h", "#define Y 10");
    write("a/pre.h", "#define PRE 1");
    EXPECT_EQ(run_in("a"), compiled(11));
    fs::copy(root / "a", root / "moved", fs::copy_options::recursive);
    EXPECT_EQ(run_in("moved"), cached(11));
    write("moved/two/y.h", "#define Y 20");
    EXPECT_EQ(run_in("moved"), compiled(21));
    EXPECT_EQ(run_in("a"), cached(11));
  });
}

TEST_P(CacheKeys, MessagesNameTheFilesOfThisCheckout) {
  for (const std::string folder : {"a", "b"}) {
    write(folder + "/k.cu", store_value);
    write(folder + "/value.h", "#warning careful\n#define VALUE 1");
    EXPECT_THAT(device().compile_file(root / folder / "k.cu").notes(),
                testing::HasSubstr((root / folder / "value.h:1").string()));
  }
  write("a/value.h", "__device__ int missing();\n#define VALUE missing()");
  const std::string place = root / "a/k.cu:2";
  EXPECT_THAT([&] { run(); }, throws<CompileError>(place.c_str(), "missing"));
}

}  // namespace
}  // namespace lanewise::test
