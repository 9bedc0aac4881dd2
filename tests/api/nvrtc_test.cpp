#include "support/device_test.h"

namespace lanewise {
namespace {

using test::throws;
using testing::ElementsAre;

class Nvrtc : public test::DeviceTest {
 protected:
  static Program build(std::string_view source, CompileOptions options = {}) {
    options.compiler = Compiler::nvrtc;
    return compile(source, options);
  }
};
LANEWISE_ON_TARGETS(Nvrtc, test::gpu);

TEST_P(Nvrtc, RunsTemplatesStructsAndVariables) {
  const char* source = R"(
    #include "scale.h"
    struct Pair { int a, b; };
    namespace ns { __constant__ int offset = 1; }
    template <class T> __global__ void k(Pair p, T* out) { *out = p.b * scale + ns::offset + FLAG; })";
  const Program program = build(source, {.flags = {"-O3", "-D", "FLAG=1000"},
                                         .headers = {{"scale.h", "constexpr int scale = 10;"}},
                                         .name_expressions = {"k<int>"}});
  program.symbol<int>("ns::offset").write(std::vector{5});
  const Buffer<int> out = device().zeros<int>(1);
  program.kernel("k<int>").launch({}, Argument::fields({{"a", 1}, {"b", 2}}), out);
  EXPECT_THAT(out.download(), ElementsAre(1025));
  EXPECT_THAT(program.notes(), testing::HasSubstr("-O3"));
  EXPECT_THAT([&] { program.kernel("k<float>"); }, throws<UsageError>("name_expressions"));
}

TEST_P(Nvrtc, ChecksArgumentsOfWhatOnlyItAccepts) {
  const Program program = build(R"(
    #ifndef __CUDACC_RTC__
    #error only NVRTC
    #endif
    extern "C" __global__ void __launch_bounds__(64) plain(char c, double d, const float* in, int* out) {
      *out = c + d + *in;
    }
    template <int N> __global__ void fixed(int* out) { *out = N; })");
  const Buffer<const float> in = device().upload(std::vector{4.0f});
  const Buffer<int> out = device().zeros<int>(2);
  const Kernel plain = program.kernel("plain");
  plain.launch({}, 1, 2, in, out);
  program.kernel("fixed<9>").launch({}, out.slice(1));
  EXPECT_THAT(out.download(), ElementsAre(7, 9));
  EXPECT_THAT([&] { plain.launch({}, 300, 2, in, out); }, throws<UsageError>("300 does not fit"));
  EXPECT_THAT([&] { plain.launch({}, 1, 2, out, out); }, throws<UsageError>("buffer of int32"));
  EXPECT_THAT([&] { plain.launch({.block = 65}, 1, 2, in, out); }, throws<UsageError>("bounds"));
}

TEST_P(Nvrtc, ErrorsNameTheFileAndLine) {
  EXPECT_THAT([] { build("\n__global__ void k() { nonsense; }"); },
              throws<CompileError>("source.cu(2)", "nonsense"));
}

TEST(NvrtcOnTheCpu, IsRefused) {
  EXPECT_THAT([] { Device::cpu().compile("", {.compiler = Compiler::nvrtc}); },
              throws<UsageError>("only for a GPU"));
}

}  // namespace
}  // namespace lanewise
