#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <limits>

#include "cpu/run/wakeup.h"

namespace lanewise::cpu {

using Nanoseconds = std::chrono::duration<double, std::nano>;

inline constexpr Nanoseconds unknown_duration{std::numeric_limits<double>::infinity()};

// A range of items that threads take in chunks, always in rising order, so that an item may wait
// for an earlier one. The time that it is expected to take decides the sizes of the chunks.
class Job {
 public:
  struct Chunk {
    std::uint64_t first = 0;
    std::uint64_t count = 0;
  };

  Job(std::uint64_t count, Nanoseconds expected_work) : count_(count), expected_(expected_work) {}

  // Summed over threads.
  Nanoseconds expected_work() const { return expected_; }
  Nanoseconds measured_work() const { return Clock::duration(measured_.load()); }

  // Runs the whole job on this thread if others could not speed it up. May run a part to find out.
  bool finish_alone_if_tiny(int threads);

  // Sizes the chunks for this many threads, and takes the first.
  Chunk plan(int threads);

  // Runs `chunk`, tells `after_first` how long it took, and runs more until none is left.
  Clock::time_point work(Chunk chunk, auto after_first) {
    const Clock::time_point start = Clock::now();
    run(chunk);
    after_first(Clock::now() - start);
    return work_since(start);
  }
  void work() { work_since(Clock::now()); }

 protected:
  ~Job() = default;

  virtual void run(Chunk chunk) noexcept = 0;

  // For items that must all run at once.
  void hand_out_singly() { singly_ = true; }
  void cancel() { next_ = count_; }

 private:
  Chunk take();
  Clock::time_point work_since(Clock::time_point start);

  std::uint64_t count_;
  Nanoseconds expected_;
  bool singly_ = false;
  std::uint64_t opening_size_ = 0;  // of each chunk that starts before `opening_end_`
  std::uint64_t opening_end_ = 0;
  std::uint64_t least_size_ = 1;
  std::uint64_t parts_ = 1;  // a later chunk is one of this many parts of what remains
  std::atomic<std::uint64_t> next_ = 0;
  std::atomic<Clock::rep> measured_ = 0;
};

}  // namespace lanewise::cpu
