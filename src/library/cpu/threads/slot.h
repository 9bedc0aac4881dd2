#pragma once

#include <atomic>
#include <cstdint>
#include <vector>

#include "cpu/threads/job.h"
#include "cpu/threads/wakeup.h"

namespace lanewise::cpu {

// Where a job is on offer. No cache line in it is written by more than one helper: with many cores,
// taking turns at a counter costs more than a short job.
class Slot {
 public:
  bool try_take() { return !is_taken_.exchange(true); }
  void open(Job& job, const Wakeup& waiters, int pool_size);
  // Waits for the helpers, and frees the slot.
  void close();

  // `last_ticket` is the offer here that the calling thread has last helped with. Zero if there is
  // no other for it.
  std::uint64_t new_ticket(const Wakeup* wanted, std::uint64_t last_ticket) const;
  void help(int seat, const Wakeup* wanted, std::uint64_t& last_ticket);

 private:
  // Helpers count themselves in, so that the job outlives their visit.
  struct alignas(64) Seat {
    std::atomic<int> visitors = 0;
    std::atomic<Clock::rep> worked = 0;  // in all jobs so far
  };

  alignas(64) std::atomic<std::uint64_t> ticket_ = 0;  // odd while a job is on offer
  std::atomic<const Wakeup*> waiters_ = nullptr;
  Job* job_ = nullptr;
  std::vector<Seat> by_seat_;

  alignas(64) Wakeup helpers_left_;

  alignas(64) std::atomic<bool> is_taken_ = false;
  Clock::rep worked_before_ = 0;
};

}  // namespace lanewise::cpu
