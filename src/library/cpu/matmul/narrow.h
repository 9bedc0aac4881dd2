#pragma once

// Loops over numbers of 8 and 16 bits, in the best instructions that the processor has.

#include <cstdint>
#include <span>

#include "support/narrow_floats.h"

namespace lanewise::cpu {

// Inputs that are not float32 or float64 are converted piece by piece, in tiles no larger than
// this.
inline constexpr std::int64_t largest_converted_side = 512;
// With no more vectors than this on one side, converting the other costs more than multiplying it.
inline constexpr std::int64_t most_thin_vectors = 4;

template <class Narrow>
struct NarrowLoops {
  static void widen(const Narrow* from, std::span<float> to);
  static float dot(const Narrow* row, std::span<const float> vector);
  // Adds up to four rows, `step` apart, times their factors.
  static void add_rows(const Narrow* rows, std::int64_t step, std::span<const float> factors,
                       std::span<float> sums);
};

}  // namespace lanewise::cpu
