#pragma once

#include <numeric>

#include "support/device_test.h"

namespace lanewise::test {

// Checks a kernel `k(int* a, int* b)`, whose buffers have 256 elements: a[i] is i, and b is zeros.
// Its source starts on line 2.
class CheckTest : public testing::Test {
 protected:
  static Kernel checked(std::string_view source) {
    return Device::cpu().compile(source, {.check = true}).kernel("k");
  }

  static Buffer<int> counting(std::size_t count = 256) {
    std::vector<int> values(count);
    std::iota(values.begin(), values.end(), 0);
    return Device::cpu().upload(values);
  }

  // Empty if the work so far had no bug.
  static std::string report() try {
    Device::cpu().synchronize();
    return "";
  } catch (const CheckError& error) {
    return error.what();
  }

  static std::string check(std::string_view source, const LaunchConfig& config = {.block = 64}) {
    checked(source).launch(config, counting(), Device::cpu().zeros<int>(256));
    return report();
  }

  static auto says(auto... parts) { return testing::AllOf(testing::HasSubstr(parts)...); }
  static auto is_clean() { return testing::Eq(""); }
};

}  // namespace lanewise::test
