#pragma once

#include <atomic>

#include "cpu/threads/wakeup.h"

namespace lanewise::cpu {

// Lets batches of blocks pass their first wait one batch at a time, in order. Cores that all try
// one lock at once spend their time moving its cache line, and a chain of flags has that order
// anyway. No result depends on it, and it is given up where the batches' work is too long to queue
// for.
class alignas(64) Turns {
 public:
  // Calls `work` for the blocks from `first` up to `end`.
  void take(std::uint64_t first, std::uint64_t end, auto work) {
    if (complaints_.load(relaxed) >= most_complaints) return work();
    const bool was_prompt = await(first);
    const Clock::time_point start = Clock::now();
    work();
    const bool was_brief = Clock::now() - start < longest_block_time * (end - first);
    const int complaints = complaints_.load(relaxed);
    complaints_.store(was_prompt && was_brief ? std::max(complaints - 1, 0) : complaints + 1,
                      relaxed);
    pass(end);
  }

  // For a batch that needs no turn.
  void pass(std::uint64_t end) {
    if (next_.load(relaxed) < end) next_.store(end, relaxed);
  }

 private:
  static constexpr std::memory_order relaxed = std::memory_order_relaxed;
  static constexpr std::chrono::nanoseconds longest_block_time{500};
  static constexpr std::chrono::microseconds longest_standstill{20};
  static constexpr int most_complaints = 16;

  bool await(std::uint64_t first) const {
    Clock::time_point deadline;
    for (std::uint64_t seen = first, now = 0; (now = next_.load(relaxed)) < first; relax()) {
      if (std::exchange(seen, now) != now) deadline = Clock::now() + longest_standstill;
      if (Clock::now() > deadline || complaints_.load(relaxed) >= most_complaints) return false;
    }
    return true;
  }

  std::atomic<std::uint64_t> next_ = 0;
  std::atomic<int> complaints_ = 0;
};

}  // namespace lanewise::cpu
