#pragma once

#include <fmt/format.h>

#include <vector>

#include "support/device_test.h"

namespace lanewise::test {

template <class T>
constexpr const char* spelling = std::is_same_v<T, float>      ? "float"
                                 : std::is_same_v<T, double>   ? "double"
                                 : std::is_same_v<T, unsigned> ? "unsigned"
                                 : std::is_same_v<T, long>     ? "long"
                                                               : "int";

class EvaluatingTest : public DeviceTest {
 protected:
  // Runs `body` on one thread, with pointers `in` and `out`, and returns `count` outputs.
  template <class T>
  static std::vector<T> evaluate(std::string_view body, const std::vector<T>& in, std::size_t count,
                                 std::vector<std::string> flags = {}) {
    const std::string source =
        fmt::format("#include <cuda_bf16.h>\n__global__ void k(const {0}* in, {0}* out) {{ {1} }}",
                    spelling<T>, body);
    const Buffer<T> out = device().zeros<T>(count);
    compile(source, {.flags = std::move(flags)}).kernel("k").launch({}, device().upload(in), out);
    return out.download();
  }

  // Runs a kernel that takes one int*, on one thread, and returns what it stores there.
  static int result_of(const Program& program, std::string_view name = "k") {
    const Buffer<int> out = device().zeros<int>(1);
    program.kernel(name).launch({}, out);
    return out.download()[0];
  }

  static int result_of(std::string_view source, CompileOptions options = {}) {
    return result_of(compile(source, std::move(options)));
  }
};

}  // namespace lanewise::test
