#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <limits>

namespace lanewise::cpu {

using Nanoseconds = std::chrono::duration<double, std::nano>;

inline constexpr Nanoseconds unknown_duration{std::numeric_limits<double>::infinity()};

// Offering work to spinning threads and seeing them leave moves several cache lines between cores.
// Anything longer goes to the whole pool: were the number of threads to vary, so would their
// shares.
inline Nanoseconds least_shared_work(int pool_size) { return Nanoseconds(1750 + 125 * pool_size); }

// What a plan fixes about the sharing of a job. Zero leaves a number to `Split`.
struct Sharing {
  int threads = 0;
  int chunk_size = 0;
  bool in_order = false;  // items start in rising order, so that one may wait for an earlier one
  bool is_fine = false;   // every chunk is the least that is worth taking

  // How many of a pool's threads may work on a job.
  int threads_for(std::uint64_t count, Nanoseconds expected_work, int pool_size) const;
};

// How a job's items are cut into shares, and the shares into the chunks that threads take.
//
// Each thread starts on a share of its own. That is the same part of the data as in the last job,
// which its core's caches may still hold. A job that runs in order has one share.
class Split {
 public:
  static constexpr int most_shares = 64;
  static constexpr Nanoseconds least_stolen_work{2000};

  Split() = default;
  Split(std::uint64_t count, Nanoseconds expected_work, int threads, Sharing sharing);

  int shares() const { return shares_; }
  // The items that make up `least_stolen_work`, and whether no share holds more.
  std::uint32_t least_stolen() const { return least_stolen_; }
  bool is_short() const { return is_short_; }
  // Of a job of `count` items. The last share may be too long by part of a chunk.
  std::uint64_t share_size(std::uint64_t count, int share) const;
  // Of the next chunk, in a share that has `left` items to go.
  std::uint64_t chunk_size(std::uint64_t left) const {
    return std::min(left, std::clamp(static_cast<std::uint64_t>(static_cast<float>(left) * part_),
                                     least_size_, most_size_));
  }

 private:
  std::uint64_t least_size_ = 1;
  std::uint64_t most_size_ = 1;
  float part_ = 0;          // of what is left
  std::uint32_t unit_ = 1;  // shares hold whole units
  int shares_ = 1;
  std::uint32_t least_stolen_ = 0;
  bool is_short_ = false;
};

}  // namespace lanewise::cpu
