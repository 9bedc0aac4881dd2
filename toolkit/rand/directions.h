#pragma once

#include <span>

namespace lanewise::rand {

inline constexpr unsigned most_dimensions = 20000;

// Sobol's direction vectors, one word for each bit of a Word in each dimension. They are those of
// Joe and Kuo, "Constructing Sobol Sequences with Better Two-Dimensional Projections" (2008).
template <class Word>
std::span<const Word> direction_vectors();

}  // namespace lanewise::rand
