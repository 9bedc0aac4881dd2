#include <unistd.h>

#include <filesystem>
#include <fstream>

#include "support/device_test.h"

namespace lanewise {
namespace {

using test::throws;
using testing::ElementsAre;

class Programs : public test::DeviceTest {
 protected:
  static int result_of(const Kernel& kernel) {
    const Buffer<int> out = device().zeros<int>(1);
    kernel.launch({}, out);
    return out.download()[0];
  }
};
LANEWISE_ON_CPU_AND_GPU(Programs);

TEST_P(Programs, KernelsAreFoundByTheirNamesInCpp) {
  const Program program = compile(R"(
    extern "C" __global__ void plain(int* out) { *out = 1; }
    namespace ns { __global__ void nested(int* out) { *out = 2; } }
    static __global__ void hidden(int* out) { *out = 3; }
    template <class T, int N> __global__ void sized(int* out) { *out = sizeof(T) * N; })");
  EXPECT_EQ(result_of(program.kernel("plain")), 1);
  EXPECT_EQ(result_of(program.kernel("ns::nested")), 2);
  EXPECT_EQ(result_of(program.kernel("hidden")), 3);
  EXPECT_EQ(result_of(program.kernel("sized<double, 2 + 1>")), 24);
  const std::uint64_t compiles = compile_count();
  EXPECT_EQ(result_of(program.kernel("sized<double,3>")), 24);
  EXPECT_EQ(compile_count(), compiles);
  EXPECT_EQ(program.kernels().size(), 4);
  EXPECT_THAT([&] { program.kernel("plane"); }, throws<UsageError>("'plane'", "mean 'plain'"));
}

TEST_P(Programs, OverloadsAreNotGuessed) {
  const Program program = compile("__global__ void f(int* p) { *p = 5; } __global__ void f() {}");
  EXPECT_THAT([&] { program.kernel("f"); }, throws<UsageError>("several", "_Z1fPi"));
  EXPECT_EQ(result_of(program.kernel("_Z1fPi")), 5);
}

TEST_P(Programs, FilesHeadersAndFlagsCombine) {
  const auto folder =
      std::filesystem::path(testing::TempDir()) / ("lanewise é " + std::to_string(getpid()));
  std::filesystem::create_directories(folder);
  std::ofstream(folder / "a.cu") << "\xEF\xBB\xBF#include \"b.h\"\r\n"
                                    "__global__ void k(int* out) { *out = other() + FLAG; }\r\n";
  std::ofstream(folder / "b.h") << "__device__ int other();";
  std::ofstream(folder / "b.cu") << "#include \"text.h\"\n__device__ int other() { return text; }";
  const std::vector<std::filesystem::path> files{"a.cu", "b.cu"};
  const CompileOptions options{.flags = {"-DFLAG=3"},
                               .headers = {{"text.h", "constexpr int text = 40;"}},
                               .directory = folder};
  EXPECT_EQ(result_of(device().compile_files(files, options).kernel("k")), 43);
  EXPECT_THAT([&] { device().compile_file(folder); }, throws<UsageError>("directory"));
  std::filesystem::remove_all(folder);
  EXPECT_THAT([&] { device().compile_file("a.cu", options); },
              throws<UsageError>("a.cu", "No such"));
}

TEST_P(Programs, OnlyAGpusCompileErrorsSuggestNvrtc) {
  const auto hint = testing::HasSubstr("--compiler nvrtc");
  EXPECT_THAT(
      [] { compile("__global__ void k() { nonsense; }"); },
      testing::ThrowsMessage<CompileError>(testing::Conditional(on_gpu(), hint, Not(hint))));
}

TEST_P(Programs, EveryBinarySharesOneCopyOfAVariable) {
  const char* source = R"(
    __device__ int counter = 100;
    __device__ int* pointer = &counter;
    template <int N> __global__ void add() { atomicAdd(pointer, N); })";
  const Program program = compile(source), twin = compile(source);
  program.kernel("add<1>").launch({.block = 2});
  program.kernel("add<1>").launch({.block = 3});
  program.kernel("add<10>").launch({});
  EXPECT_THAT(program.symbol<int>("counter").download(), ElementsAre(115));
  EXPECT_THAT(twin.symbol<int>("counter").download(), ElementsAre(100));
  EXPECT_THAT([&] { program.symbol("countr"); }, throws<UsageError>("mean 'counter'"));
  EXPECT_THAT([&] { program.symbol<float>("counter"); }, throws<UsageError>("not made of float32"));
}

TEST_P(Programs, ConstantsChangeInStreamOrder) {
  const Program program = compile(R"(
    __constant__ int weights[2] = {1, 2};
    __global__ void get(int* out) { *out = weights[1]; }
    __global__ void set(int* to, int value) { to[1] = value; })");
  const Kernel get = program.kernel("get");
  const Buffer<int> weights = program.symbol<int>("weights"), out = device().zeros<int>(20);
  const Stream stream = device().create_stream();
  get.launch(stream, {}, out);
  stream.copy(weights.slice(1), device().upload(std::vector{3}));
  get.launch(stream, {}, out.slice(4));
  weights.write(std::vector{0, 4});
  get.launch({}, out.slice(8));
  for (const int value : {5, 6}) {
    program.kernel("set").launch({}, weights, value);
    get.launch({}, out.slice(4 * (value - 2)));
  }
  const std::vector<int> seen = out.download();
  for (int i = 0; i < 5; ++i) EXPECT_EQ(seen[4 * i], i + 2);
}

TEST_P(Programs, AConstantTableMayExceedTheGpusConstantBank) {
  EXPECT_EQ(result_of(kernel(R"(
    __device__ const int table[30000] = {9, 8, 7};
    __global__ void k(int* out) { *out = table[*out + 1]; })")),
            8);
}

TEST(Devices, AreListedAndDescribed) {
  const std::vector<Device> all = Device::all();
  ASSERT_EQ(all.size(), 1 + Device::cuda_count());
  EXPECT_EQ(all.front(), Device::cpu());
  EXPECT_EQ(Device::best(), all[all.size() > 1 ? 1 : 0]);
  for (const Device& device : all) {
    EXPECT_FALSE(device.properties().name.empty());
    EXPECT_GE(device.properties().max_shared_bytes, 48 << 10);
  }
  EXPECT_THAT([] { Device::cuda(Device::cuda_count()); }, throws<DeviceError>("no GPU"));
}

}  // namespace
}  // namespace lanewise
