#include "support/device_test.h"

#include <cstdio>
#include <cstdlib>

namespace lanewise::test {

void DeviceTest::SetUp() {
  if (on_gpu() && Device::cuda_count() == 0) GTEST_SKIP() << "no GPU";
}

Program DeviceTest::compile(std::string_view source, CompileOptions options) {
  options.engine = GetParam().engine;
  return device().compile(source, options);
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
