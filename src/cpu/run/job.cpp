#include "cpu/run/job.h"

namespace lanewise::cpu {

bool Job::finish_alone_if_tiny(int pool_size) {
  if (sharing_.threads_for(count_, expected_, pool_size) > 1) return false;
  const bool is_serial = sharing_.threads_for(count_, unknown_duration, pool_size) == 1;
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

Job::Chunk Job::plan(int pool_size) {
  split_ = Split(count_, expected_, sharing_.threads_for(count_, expected_, pool_size), sharing_);
  return take();
}

Job::Chunk Job::take() {
  std::uint64_t first = next_.load(std::memory_order_relaxed);
  while (first < count_) {
    const std::uint64_t size = split_.size(first, count_ - first);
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
