#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>

#include "cpu/os/x86.h"

namespace lanewise::cpu {

using Clock = std::chrono::steady_clock;

// Lets threads wait for a condition on atomics: they spin briefly, then sleep. While none sleeps,
// notifying is one load. The condition's atomics must be sequentially consistent.
class Wakeup {
 public:
  // Long enough to bridge the gap between two launches, and too short to cost an idle process.
  static constexpr std::chrono::microseconds spin_time{200};

  void wait_until(auto is_ready) {
    // A thread that was woken too late for one piece of work spins again, to be there for the next.
    while (!spin_until(is_ready)) {
      std::unique_lock lock(mutex_);
      has_sleepers_ = true;
      if (is_ready()) return;
      woken_.wait(lock);
    }
  }

  bool has_sleepers() const { return has_sleepers_; }

  void notify() {
    if (!has_sleepers_ || !has_sleepers_.exchange(false)) return;
    std::unique_lock{mutex_}.unlock();
    woken_.notify_all();
  }

 private:
  static bool spin_until(auto is_ready) {
    for (Clock::time_point deadline;;) {
      for (int turn = 0; turn < turns_between_yields; ++turn) {
        if (is_ready()) return true;
        relax();
      }
      const Clock::time_point now = Clock::now();
      if (deadline == Clock::time_point()) deadline = now + spin_time;
      if (now > deadline) return false;
      // The thread that we wait for may need this core.
      std::this_thread::yield();
    }
  }

  static constexpr int turns_between_yields = 512;

  std::atomic<bool> has_sleepers_ = false;
  std::mutex mutex_;
  std::condition_variable woken_;
};

}  // namespace lanewise::cpu
