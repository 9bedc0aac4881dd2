#pragma once

// What the front asks of the module that holds ducc's FFT. There is one for each instruction set.

#include <cstddef>
#include <vector>

#include "cpu/threads/team.h"

namespace lanewise::fft {

enum class Kind { complex, from_real, to_real };

// The first axis may be a batch. Steps count each array's own elements.
struct Array {
  std::vector<std::size_t> sizes;
  std::vector<std::ptrdiff_t> steps;
};

struct Transform {
  Kind kind;
  bool is_double;
  std::vector<std::size_t> axes;
  Array in, out;
  double nanoseconds;  // on one thread
};

}  // namespace lanewise::fft

// A transform to real numbers along several axes overwrites its input, as cuFFT's does.
extern "C" [[gnu::visibility("default")]] void lanewise_transform(
    const lanewise::fft::Transform& transform, void* in, void* out, bool is_forward,
    lanewise::cpu::Team& team);
