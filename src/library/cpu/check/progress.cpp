#include "cpu/check/progress.h"

#include <utility>

namespace lanewise::cpu::check {
namespace {

// The host, or a kernel in another stream, may still set the flag that the threads wait for.
constexpr std::chrono::seconds patience{1};

}  // namespace

void Progress::watch(Actor actor, bool is_stuck) {
  Actor& stuck = stuck_at_[actor.thread];
  if (is_stuck) stuck = actor;
}

Actor Progress::find_deadlock() {
  const bool is_still = std::exchange(watched_changes_, changes_) == changes_;
  const bool is_suspect = std::exchange(has_seen_stuck_, false) && is_still;
  if (is_still && is_watching_) {
    if (Clock::now() - watch_start_ < patience) return {};
    Actor first;
    bool are_all_stuck = true;
    for (const auto& [thread, stuck] : stuck_at_) {
      are_all_stuck &= static_cast<bool>(stuck);
      if (!first || thread < first.thread) first = stuck;
    }
    if (are_all_stuck && first) return first;
  }
  is_watching_ = is_suspect;
  watch_start_ = Clock::now();
  stuck_at_.clear();
  return {};
}

}  // namespace lanewise::cpu::check
