#include "cpu/run/split.h"

#include <cmath>

namespace lanewise::cpu {
namespace {

using namespace std::chrono_literals;

constexpr Nanoseconds least_chunk_work = 700ns;
// Below this a job's data may fit the cores' own caches, so each thread opens with most of its
// share: the same items as in the last job. Above it, balance matters more.
constexpr Nanoseconds short_work = 200us;

}  // namespace

int Sharing::threads_for(std::uint64_t count, Nanoseconds expected_work, int pool_size) const {
  if (threads == 0 && expected_work < tiny_work) return 1;
  const std::uint64_t chunks = chunk_size > 1 ? (count + chunk_size - 1) / chunk_size : count;
  return static_cast<int>(
      std::min<std::uint64_t>(threads > 0 ? std::min(threads, pool_size) : pool_size, chunks));
}

Split::Split(std::uint64_t count, Nanoseconds expected_work, int threads, Sharing sharing) {
  if (sharing.chunk_size > 0) {
    least_size_ = sharing.chunk_size;
    parts_ = count;
    return;
  }
  if (threads == 1) return;
  const auto shares = static_cast<std::uint64_t>(threads);
  const double least_part = std::min(least_chunk_work / expected_work, 1.0 / threads);
  least_size_ =
      static_cast<std::uint64_t>(std::max(1.0, std::ceil(least_part * static_cast<double>(count))));
  parts_ = 4 * shares;
  if (expected_work < short_work) {
    opening_size_ = std::max(least_size_, count * 3 / (4 * shares));
    opening_end_ = opening_size_ * shares;
    parts_ = shares;
  }
}

}  // namespace lanewise::cpu
