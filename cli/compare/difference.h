#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "job/arguments.h"

namespace lanewise::cli {

// The ULPs between a NaN and a number.
inline constexpr std::uint64_t unbounded_ulps = UINT64_MAX;

// How one buffer differs between two runs. An integer's ULP is 1, and -0 is one ULP from 0.
struct Difference {
  std::string buffer;
  Layout layout;
  std::size_t count = 0;  // of the elements that are too far apart
  std::size_t first = 0;  // of those; the next three describe it
  std::string left;
  std::string right;
  std::uint64_t ulps = 0;
  std::uint64_t most_ulps = 0;  // in any element
};

// Compares the buffers of two runs of one job. Any NaN equals any other, and so do two pointers to
// the same place in the same buffer.
class Comparer {
 public:
  explicit Comparer(std::uint64_t allowed_ulps) : allowed_ulps_(allowed_ulps) {}

  // The first of the job's buffers and symbols, or of its results, that differs by too much.
  // Smaller differences in floating point are removed from `right`, so that they do not grow.
  std::optional<Difference> compare(const Job& job, const DeviceBuffers& left,
                                    const DeviceBuffers& right, bool only_results);

  // The largest difference that was allowed so far.
  std::uint64_t most_allowed_ulps() const { return most_allowed_ulps_; }

 private:
  std::uint64_t allowed_ulps_;
  std::uint64_t most_allowed_ulps_ = 0;
};

}  // namespace lanewise::cli
