#pragma once

#include <cstdlib>
#include <vector>

#include "support/device_test.h"

namespace lanewise::test {

class NestedTest : public DeviceTest {
 protected:
  void TearDown() override {
    unsetenv("LANEWISE_NESTED_CAPACITY");
    unsetenv("LANEWISE_NESTED_DEPTH");
  }

  // Launches kernel `k` on that many zeros, followed by `arguments`, and returns what it leaves.
  static std::vector<int> run(std::string_view source, const LaunchConfig& config, int count,
                              auto... arguments) {
    const Buffer<int> data = device().zeros<int>(count);
    kernel(source).launch(config, data, arguments...);
    return data.download();
  }
};

}  // namespace lanewise::test
