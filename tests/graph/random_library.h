#pragma once

// Random kernels for random graphs. Each takes
//
//   (Out* out, const A* a, Second<B> b, int n, int w, int shift, unsigned c)
//
// and visits the elements 0 to n - 1 of a matrix that is w wide. None races with itself as long as
// `out` overlaps neither input, or `may_update_in_place` says that it may be `a`.

#include <array>
#include <cstdint>
#include <random>
#include <string>
#include <vector>

namespace lanewise::test {

class Dice {
 public:
  explicit Dice(std::uint64_t seed) : engine_(seed) {}

  int below(std::size_t limit) { return static_cast<int>(engine_() % limit); }
  bool one_in(int times) { return below(times) == 0; }
  template <class T>
  T pick(const std::vector<T>& choices) {
    return choices[below(choices.size())];
  }
  template <class T, std::size_t Size>
  T pick(const std::array<T, Size>& choices) {
    return choices[below(Size)];
  }

 private:
  std::mt19937_64 engine_;
};

// How threads are given elements, which decides the launch shapes that suit a kernel.
enum class Walk {
  flat,
  unguarded,  // the block's size divides n
  grid_stride,
  two_dimensional,
  folded_grid,  // a flat index from a grid of three dimensions
  four_neighbours,
  four_strided,
  block_per_row,
  warp_per_row,
  through_shared,
  block_total,
};

// How `b` is passed.
enum class Passing { pointer, in_struct, in_table };

struct RandomKernelInfo {
  std::string name;
  std::string source;
  Walk walk;
  Passing passing;
  int out_size, a_size, b_size;  // of an element
  int out_spread, a_spread;      // each reaches this many times n elements
  bool may_update_in_place;
};

struct RandomLibrary {
  std::string source;
  std::vector<RandomKernelInfo> kernels;
  // Every element is a float and is computed as one, so results may differ in their NaNs' payloads.
  bool is_floating;
};

RandomLibrary make_random_library(std::uint64_t seed);

}  // namespace lanewise::test
