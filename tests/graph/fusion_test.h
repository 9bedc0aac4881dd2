#pragma once

#include <fmt/ranges.h>

#include <optional>
#include <string>
#include <vector>

#include "support/device_test.h"

namespace lanewise::test {

// Builds a graph from one source, and compares it fused and unfused. Every source can use `affine`,
// and `I`, the thread's index in a line.
class FusionTest : public DeviceTest {
 protected:
  static constexpr int n = 6400;
  static constexpr LaunchConfig each{n / 128, 128};

  void load(const std::string& source, const CompileOptions& options = {}) {
    if (!graph) graph.emplace(device());
    program_ = compile(R"(
        #define I int(blockIdx.x * blockDim.x + threadIdx.x)
        __global__ void affine(int* out, const int* in, int n) { if (I < n) out[I] = 3 * in[I] + 1; }
        )" + source,
                       options);
  }

  void start_again() {
    graph.reset();
    buffers_.clear();
  }

  // Holds small numbers, and is part of the result.
  Buffer<int> data(int count = n) {
    std::vector<int> values(count);
    for (int& value : values) value = (state_ = state_ * 1103515245 + 12345) >> 24;
    buffers_.emplace_back(device().upload(values), values);
    return buffers_.back().first;
  }
  Buffer<int> scratch(int count = n) { return graph->scratch<int>(count); }

  void launch(std::string_view name, const LaunchConfig& config, const auto&... values) {
    graph->launch(program_->kernel(name), config, values...);
  }

  // Runs both twice, calling `between` in between. Returns each fused step's forms, joined by "+".
  std::vector<std::string> fuse(const std::function<void(const Executable&)>& between = {}) {
    fused = graph->compile();
    EXPECT_EQ(fused->fallback_reason(), "");
    EXPECT_TRUE(results(*fused, between) == results(graph->compile({.fuse = false}), between))
        << fused->explain();
    std::vector<std::string> steps;
    for (const Operation& step : fused->operations()) {
      steps.push_back(fmt::format("{}", fmt::join(step.forms, "+")));
    }
    return steps;
  }

  std::size_t scratch_bytes() const { return fused->scratch_usage().allocated_bytes; }
  std::string refusal() const {
    const Refusal first = fused->refusals().at(0);
    return first.source_line + ": " + first.reason;
  }

  std::optional<Graph> graph;
  std::optional<Executable> fused;

 private:
  std::vector<std::vector<int>> results(const Executable& executable,
                                        const std::function<void(const Executable&)>& between) {
    std::vector<std::vector<int>> all;
    for (const auto& [buffer, values] : buffers_)
      buffer.write_bytes(std::as_bytes(std::span(values)));
    for (const bool is_first : {true, false}) {
      executable.run();
      for (const auto& [buffer, values] : buffers_) all.push_back(buffer.download());
      if (is_first && between) between(executable);
    }
    return all;
  }

  std::optional<Program> program_;
  std::vector<std::pair<Buffer<int>, std::vector<int>>> buffers_;
  std::uint32_t state_ = 1;
};

}  // namespace lanewise::test
