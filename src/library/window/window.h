#pragma once

// The launches that a stream holds back, so that they can be fused. Only work that goes on with a
// known trace is held, and only until that trace is complete. docs/reference/runtime.md has the
// promises.

#include <chrono>

#include "lanewise/submitter.h"
#include "window/traces.h"

namespace lanewise::window {

// Whether the caller is about to wait for the device anyway. If so, a loop whose plan is not ready
// goes to the device a little at a time, so that the rest of it can still be fused.
enum class Pace { at_once, before_waiting };

// Any thread may call it.
class Window {
 public:
  explicit Window(const lanewise::Stream& stream);

  // False if the work must go to the device as it is, after a release. `work` is for
  // Entry::describe.
  bool take(const auto&... work) {
    Lock lock(mutex_);
    if (held_.size() == held_count_) held_.emplace_back();
    return held_[held_count_].describe(stream_.device, work...) && take_last(lock);
  }

  // Submits all that is held.
  void release(Pace pace = Pace::at_once);
  // Calls `action`, which submits something, after all that is held: now, or with a later release.
  void follow_with(std::function<void()> action);
  bool has_met_trace() const { return has_met_trace_; }
  bool holds_work() const { return holds_work_; }

  // For the watchdog, which calls it at short intervals. False if the window is idle.
  bool tick();
  // Releases, and forgets every trace.
  void reset();

 private:
  using Lock = std::unique_lock<std::mutex>;

  // Work that is ready, but waits behind a loop that is not settled.
  struct Waiting {
    std::shared_ptr<Trace> trace;
    std::vector<Entry> entries;
    std::function<void()> action;
  };

  bool take_last(Lock& lock);
  void release(Lock& lock, Pace pace);
  void match(bool is_final);
  void pass_on(const std::shared_ptr<Trace>& trace, std::span<const Entry> entries);
  void note_lateness(Trace& trace, bool is_late);
  void submit(Trace* trace, std::span<const Entry> entries);
  void feed(Lock& lock, std::size_t most_left, bool may_wait);
  void note_state();

  const lanewise::Stream handle_;
  core::StreamState& stream_;
  std::mutex mutex_;
  std::atomic<bool> holds_work_ = false;
  std::atomic<bool> has_met_trace_ = false;
  Traces traces_;

  std::vector<Entry> held_;  // those past the count are kept for their memory
  std::size_t held_count_ = 0;
  std::size_t matched_ = 0;
  std::chrono::steady_clock::time_point held_since_;
  std::optional<Submitter> submitter_;

  std::deque<Waiting> backlog_;
  std::size_t backlog_entries_ = 0;
  std::shared_ptr<backend::Marker> last_fed_;

  bool was_used_ = false;       // since the last tick
  bool is_overdue_ = false;     // the same work was held at the last tick
  bool has_run_dry_ = false;    // the device had nothing to do at the last tick
  std::exception_ptr failure_;  // of the watchdog's, for the program's next call
};

}  // namespace lanewise::window
