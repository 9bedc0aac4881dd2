#pragma once

// One test body for every device:
//
//   class Warps : public test::DeviceTest {};
//   LANEWISE_ON_EVERY_DEVICE(Warps);
//   TEST_P(Warps, Shuffle) { kernel(source, "name").launch({.block = 32}, buffer); ... }

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <functional>
#include <ostream>
#include <string>
#include <string_view>

#include "lanewise/lanewise.h"

namespace lanewise::test {

struct Target {
  const char* name;
  DeviceKind kind;
  Engine engine;
  std::optional<int> vector_bits;

  friend std::ostream& operator<<(std::ostream& out, const Target& target) {
    out << target.name;
    return target.vector_bits ? out << '_' << *target.vector_bits : out;
  }
};

inline constexpr Target cpu_vector{"cpu_vector", DeviceKind::cpu, Engine::vector};
inline constexpr Target cpu_fibers{"cpu_fibers", DeviceKind::cpu, Engine::fibers};
inline constexpr Target cpu_automatic{"cpu", DeviceKind::cpu, Engine::automatic};
inline constexpr Target gpu{"cuda", DeviceKind::cuda, Engine::automatic};

// 128 bits are SSE2, 256 are AVX2 and 512 are AVX-512.
constexpr Target at_width(Target target, int vector_bits) {
  target.vector_bits = vector_bits;
  return target;
}

// Skips, visibly, where the target's device or instruction set is missing.
class DeviceTest : public testing::TestWithParam<Target> {
 protected:
  void SetUp() override;

  static bool on_gpu() { return GetParam().kind == DeviceKind::cuda; }
  static Device device() { return on_gpu() ? Device::cuda() : Device::cpu(); }

  // These use the target's engine and width.
  static CompileOptions for_target(CompileOptions options);
  static Program compile(std::string_view source, CompileOptions options = {});
  static Kernel kernel(std::string_view source, std::string_view name = "k") {
    return compile(source).kernel(name);
  }
};

// Matches a callable that throws an `Error` whose message holds every one of `parts`.
template <class Error>
auto throws(auto... parts) {
  return testing::ThrowsMessage<Error>(testing::AllOf(testing::HasSubstr(parts)...));
}

// Runs `body` in a new copy of the test program, because a kernel's fault ends a process's use of a
// GPU. Expects a DeviceError that matches the regular expression, with what was printed before it.
void expect_device_fault(const std::function<void()>& body, const std::string& pattern);

}  // namespace lanewise::test

#define LANEWISE_ON_TARGETS(suite, ...) \
  INSTANTIATE_TEST_SUITE_P(, suite, testing::Values(__VA_ARGS__), testing::PrintToStringParamName())

// Both CPU engines, and the GPU.
#define LANEWISE_ON_EVERY_DEVICE(suite)                                              \
  LANEWISE_ON_TARGETS(suite, lanewise::test::cpu_vector, lanewise::test::cpu_fibers, \
                      lanewise::test::gpu)

// For what does not depend on the engine, or needs the automatic choice.
#define LANEWISE_ON_CPU_AND_GPU(suite) \
  LANEWISE_ON_TARGETS(suite, lanewise::test::cpu_automatic, lanewise::test::gpu)
