#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <limits>

namespace lanewise::cpu {

using Nanoseconds = std::chrono::duration<double, std::nano>;

inline constexpr Nanoseconds unknown_duration{std::numeric_limits<double>::infinity()};

// Offering work to a spinning thread and seeing it leave moves several cache lines between cores.
inline constexpr Nanoseconds tiny_work{2000};

// What a plan fixes about the sharing of a job. Zero leaves it to `Split`.
struct Sharing {
  int threads = 0;
  int chunk_size = 0;

  // How many of a pool's threads may work on a job.
  int threads_for(std::uint64_t count, Nanoseconds expected_work, int pool_size) const;
};

// The sizes of the chunks in which threads take a job's items.
class Split {
 public:
  Split() = default;
  Split(std::uint64_t count, Nanoseconds expected_work, int threads, Sharing sharing);

  // Of the chunk that starts at `first`, with `left` items to go.
  std::uint64_t size(std::uint64_t first, std::uint64_t left) const {
    const std::uint64_t wanted = first < opening_end_ ? opening_size_ : left / parts_;
    return std::min(left, std::max(wanted, least_size_));
  }

 private:
  std::uint64_t opening_size_ = 0;  // of each chunk that starts before `opening_end_`
  std::uint64_t opening_end_ = 0;
  std::uint64_t least_size_ = 1;
  std::uint64_t parts_ = 1;  // a later chunk is one of this many parts of what remains
};

}  // namespace lanewise::cpu
