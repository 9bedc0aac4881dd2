#pragma once

#include <cstdint>
#include <string>

#include "lanewise/dim3.h"

namespace lanewise::test {

// A race-free kernel with no undefined behaviour, so every engine must give the same bytes. See
// kernel_prologue for its parameters. With -DWITH_MATH it also calls functions that a GPU rounds in
// its own way.
struct RandomKernel {
  struct Table {
    int steps[4];
    float scale;
  };

  // The sizes of its buffers, in elements.
  static constexpr int input_size = 1 << 20;
  static constexpr int bytes_size = 2048;
  static constexpr int outputs_per_thread = 20;
  static constexpr int halves_per_thread = 2;
  static constexpr int totals_size = 24;
  static constexpr int counts_size = 9000;
  static constexpr int weights_size = 64;

  std::uint64_t seed;
  std::string statements;
  Dim3 grid, block;
  int n, width;

  // Without its one #include.
  std::string definitions() const;
  std::string source() const { return "#include <cuda_fp16.h>" + definitions(); }
  // For the message of a failure.
  std::string describe() const;
};

RandomKernel make_random_kernel(std::uint64_t seed);

}  // namespace lanewise::test
