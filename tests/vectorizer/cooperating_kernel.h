#pragma once

#include <cstdint>
#include <string>

#include "lanewise/dim3.h"

namespace lanewise::test {

// A kernel whose threads wait for each other in random ways, and whose result does not depend on
// their order: `k(const unsigned* in, unsigned* out, unsigned* sync, int one)`.
struct CooperatingKernel {
  static constexpr std::size_t input_count = 256;
  static constexpr std::size_t sync_count = 4096;  // all zero at the start

  Dim3 grid;
  Dim3 block;
  std::string source;
};

CooperatingKernel make_cooperating_kernel(std::uint64_t seed, bool for_gpu);

}  // namespace lanewise::test
