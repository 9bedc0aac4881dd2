#pragma once

#include <atomic>
#include <cstdint>

#include "cpu/run/split.h"
#include "cpu/run/wakeup.h"

namespace lanewise::cpu {

// A range of items that threads take in chunks, always in rising order, so that an item may wait
// for an earlier one. The time that it is expected to take decides the sizes of the chunks.
class Job {
 public:
  struct Chunk {
    std::uint64_t first = 0;
    std::uint64_t count = 0;
  };

  Job(std::uint64_t count, Nanoseconds expected_work, Sharing sharing = {})
      : count_(count), expected_(expected_work), sharing_(sharing) {}

  // Summed over threads.
  Nanoseconds expected_work() const { return expected_; }
  Nanoseconds measured_work() const { return Clock::duration(measured_.load()); }

  // Runs the whole job on this thread if others could not speed it up. May run a part to find out.
  bool finish_alone_if_tiny(int pool_size);

  // Sizes the chunks for the threads that may come, and takes the first.
  Chunk plan(int pool_size);
  bool insists_on_help() const { return sharing_.threads > 1; }

  // Runs `chunk`, tells `after_first` how long it took, and runs more until none is left.
  Clock::time_point work(Chunk chunk, auto after_first) {
    const Clock::time_point start = Clock::now();
    run(chunk);
    after_first(Clock::now() - start);
    return work_since(start);
  }
  // For a helper. It does nothing if the job has all the threads that it may have.
  void work() {
    if (sharing_.threads == 0 || ++helpers_ < sharing_.threads) work_since(Clock::now());
  }

 protected:
  ~Job() = default;

  virtual void run(Chunk chunk) noexcept = 0;

  void cancel() { next_ = count_; }

 private:
  Chunk take();
  Clock::time_point work_since(Clock::time_point start);

  std::uint64_t count_;
  Nanoseconds expected_;
  Sharing sharing_;
  Split split_;
  std::atomic<int> helpers_ = 0;
  std::atomic<std::uint64_t> next_ = 0;
  std::atomic<Clock::rep> measured_ = 0;
};

}  // namespace lanewise::cpu
