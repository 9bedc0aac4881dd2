#pragma once

#include <vector>

#include "random_kernel.h"

namespace lanewise::test {

// What a random kernel reads, which is the same for all.
struct KernelInputs {
  static const KernelInputs& get();

  std::vector<unsigned> in;
  std::vector<unsigned char> bytes;
  RandomKernel::Table table{{1, -3, 32, 7}, 0.75F};
};

// What it writes. Its threads' own places start with noise, so a lost or late read shows.
struct KernelOutputs {
  explicit KernelOutputs(const RandomKernel& kernel);
  bool operator==(const KernelOutputs&) const = default;

  std::vector<unsigned> out;
  std::vector<unsigned short> halves;
  std::vector<unsigned> totals;
  std::vector<unsigned long long> counts;
  std::vector<float> weights;
};

}  // namespace lanewise::test
