#pragma once

#include <cstdint>
#include <string>

#include "lanewise/dim3.h"

namespace lanewise::test {

// A race-free kernel with no undefined behaviour, so every engine must give the same bytes:
//
//   k(const unsigned* in, const unsigned char* bytes, unsigned* out, unsigned short* halves,
//     unsigned* totals, int n, int width)
struct RandomKernel {
  static constexpr int input_size = 2048;       // of `in` and `bytes`
  static constexpr int outputs_per_thread = 9;  // in `out`; `halves` has one
  static constexpr int totals = 24;

  std::string source;
  Dim3 grid, block;
  int n, width;
};

RandomKernel make_random_kernel(std::uint64_t seed);

}  // namespace lanewise::test
