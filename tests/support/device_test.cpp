#include "support/device_test.h"

#include <cstdio>
#include <cstdlib>

namespace lanewise::test {

void DeviceTest::SetUp() {
  if (on_gpu() && Device::cuda_count() == 0) GTEST_SKIP() << "no GPU";
  if (!GetParam().vector_bits) return;
  const std::string& widest = device().properties().architecture;
  const int most_bits = widest == "avx512" ? 512 : widest == "avx2" ? 256 : 128;
  if (GetParam().vector_bits > most_bits) GTEST_SKIP() << "the processor has only " << widest;
}

CompileOptions DeviceTest::for_target(CompileOptions options) {
  options.engine = GetParam().engine;
  if (GetParam().vector_bits) options.choices.vector_bits = GetParam().vector_bits;
  return options;
}

Program DeviceTest::compile(std::string_view source, CompileOptions options) {
  return device().compile(source, for_target(std::move(options)));
}

void expect_device_fault(const std::function<void()>& body, const std::string& pattern) {
  const auto report = [&] {
    try {
      body();
    } catch (const DeviceError& error) {
      std::fputs(error.what(), stderr);
      std::_Exit(3);
    }
    std::_Exit(0);
  };
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  EXPECT_EXIT(report(), testing::ExitedWithCode(3), pattern);
}

}  // namespace lanewise::test
