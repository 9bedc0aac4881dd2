#pragma once

#include <chrono>
#include <unordered_map>

#include "cpu/check/threads.h"

namespace lanewise::cpu::check {

// Tells when every thread that can run repeats itself, and so waits for something that no thread
// will do. A loop that is only slow never counts.
class Progress {
 public:
  void note_change() { ++changes_; }

  // What an iteration starts from. If that is the same twice running, the thread is stuck.
  std::uint64_t token_for(std::uint64_t state) const {
    return (state ^ changes_ * 0xbf58476d1ce4e5b9) | 1;
  }
  void note_iteration(Actor actor, bool is_stuck) {
    has_seen_stuck_ |= is_stuck;
    if (is_watching_) watch(actor, is_stuck);
  }

  // Call it whenever all threads have had a turn. Returns a stuck one if all are.
  Actor find_deadlock();

 private:
  using Clock = std::chrono::steady_clock;

  void watch(Actor actor, bool is_stuck);

  std::uint64_t changes_ = 0;
  bool has_seen_stuck_ = false;
  bool is_watching_ = false;
  std::uint64_t watched_changes_ = 0;
  Clock::time_point watch_start_;
  std::unordered_map<ThreadId, Actor> stuck_at_;  // for all that looped while being watched
};

}  // namespace lanewise::cpu::check
