#include "cpu/run/job.h"

#include <algorithm>
#include <cmath>

namespace lanewise::cpu {
namespace {

using namespace std::chrono_literals;

// Offering work to a spinning thread and seeing it leave moves several cache lines between cores.
constexpr Nanoseconds tiny_work = 2us;
constexpr Nanoseconds least_chunk_work = 700ns;
// Below this a job's data may fit the cores' own caches, so each thread opens with most of its
// share: the same items as in the last job. Above it, balance matters more.
constexpr Nanoseconds short_work = 200us;

}  // namespace

bool Job::finish_alone_if_tiny(int threads) {
  const bool is_serial = threads == 1 || count_ == 1;
  if (!is_serial && expected_ >= tiny_work) return false;
  const Clock::time_point start = Clock::now();
  // The arguments may ask for far more work than last time, which a sample reveals.
  const std::uint64_t sample = is_serial ? 0 : count_ / 8;
  if (sample > 0) {
    run({0, sample});
    const Clock::duration taken = Clock::now() - start;
    if (taken > tiny_work) {
      expected_ = taken * 8;
      measured_ = taken.count();
      next_ += sample;
      return false;
    }
  }
  run({sample, count_ - sample});
  measured_.store((Clock::now() - start).count(), std::memory_order_relaxed);
  return true;
}

Job::Chunk Job::plan(int threads) {
  const auto shares = static_cast<std::uint64_t>(threads);
  const double least = std::ceil(least_chunk_work / expected_ * static_cast<double>(count_));
  least_size_ = singly_ ? 1 : std::max<std::uint64_t>(1, static_cast<std::uint64_t>(least));
  parts_ = singly_ ? count_ : 4 * shares;
  if (expected_ < short_work && !singly_) {
    opening_size_ = std::max(least_size_, count_ * 3 / (4 * shares));
    opening_end_ = opening_size_ * shares;
    parts_ = shares;
  }
  return take();
}

Job::Chunk Job::take() {
  std::uint64_t first = next_.load(std::memory_order_relaxed);
  while (first < count_) {
    const std::uint64_t left = count_ - first;
    const std::uint64_t size =
        std::min(left, first < opening_end_ ? opening_size_ : std::max(least_size_, left / parts_));
    if (next_.compare_exchange_weak(first, first + size, std::memory_order_relaxed)) {
      return {first, size};
    }
  }
  return {};
}

Clock::time_point Job::work_since(Clock::time_point start) {
  for (Chunk chunk = take(); chunk.count > 0; chunk = take()) run(chunk);
  const Clock::time_point end = Clock::now();
  measured_.fetch_add((end - start).count(), std::memory_order_relaxed);
  return end;
}

}  // namespace lanewise::cpu
