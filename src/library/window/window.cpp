#include "window/window.h"

#include "support/scope_exit.h"
#include "window/foreign_code.h"
#include "window/settings.h"
#include "window/watchdog.h"

namespace lanewise::window {
namespace {

using namespace std::chrono_literals;

// A GPU's own queue holds about as many launches before it holds the program back.
constexpr std::size_t longest_backlog = 1024;
// A program that takes longer over a trace does work of its own between the launches.
constexpr auto time_for_a_trace = 50us;
constexpr auto time_for_an_entry = 5us;
constexpr int most_lateness = 8;

}  // namespace

Window::Window(const lanewise::Stream& stream)
    : handle_(stream), stream_(core::Access::state(stream)) {}

bool Window::take_last(Lock& lock) {
  if (failure_ || has_ended()) return false;
  if (held_count_++ == 0) submitter_ = Submitter::current();
  match(/*is_final=*/false);
  if (!backlog_.empty()) feed(lock, longest_backlog, /*may_wait=*/true);
  note_state();
  return true;
}

// Passes on the held entries that no trace can still grow from, or else all of them.
void Window::match(bool is_final) {
  std::size_t first = 0;
  // An error may end this anywhere, and nothing must be submitted twice.
  const ScopeExit drop_passed([&] {
    std::rotate(held_.begin(), held_.begin() + first, held_.begin() + held_count_);
    held_count_ -= first;
  });
  while (first < held_count_) {
    const bool is_start = matched_ == 0;
    while (first + matched_ < held_count_ && traces_.extend(held_[first + matched_].key))
      ++matched_;
    if (!is_final && first + matched_ == held_count_ && traces_.may_grow() &&
        !(is_start && may_share_gpu(stream_.device))) {
      if (is_start) held_since_ = std::chrono::steady_clock::now();
      return;
    }
    const std::shared_ptr<Trace> trace = traces_.longest();
    const auto entries = std::span(held_).subspan(first, trace ? trace->keys.size() : 1);
    first += entries.size();
    traces_.restart();
    matched_ = 0;
    is_overdue_ = false;
    pass_on(trace, entries);
  }
}

void Window::pass_on(const std::shared_ptr<Trace>& trace, std::span<const Entry> entries) {
  if (trace) {
    const bool is_slow = std::chrono::steady_clock::now() - held_since_ >
                         time_for_a_trace + time_for_an_entry * entries.size();
    note_lateness(*trace, is_slow && backlog_.empty() && stream_.queue->is_idle());
    has_met_trace_ = true;
    traces_.note_trace(*trace);
    trace->sequence.expect(stream_.device, entries);
    if (trace->sequence.is_refused()) traces_.drop(*trace);
  } else {
    traces_.note_single(entries.front().key);
  }
  if (backlog_.empty() && !(trace && trace->is_loop && trace->sequence.is_unsettled()))
    return submit(trace.get(), entries);
  // While the CPU works through what came before, a cached plan may become ready.
  if (backlog_.empty() && stream_.device.properties().kind == DeviceKind::cpu)
    last_fed_ = stream_.queue->record(false);
  backlog_.push_back({trace, {entries.begin(), entries.end()}});
  backlog_entries_ += entries.size();
}

void Window::note_lateness(Trace& trace, bool is_late) {
  trace.lateness = std::max(trace.lateness + (is_late ? 2 : -1), 0);
  if (trace.lateness > most_lateness && mode() != Mode::always) traces_.drop(trace);
}

void Window::submit(Trace* trace, std::span<const Entry> entries) {
  const auto unfused = [&] {
    for (const Entry& entry : entries) entry.submit(stream_);
  };
  trace ? trace->sequence.submit(entries, stream_, std::cref(unfused)) : unfused();
}

// Of a loop that is not settled, the device gets one run at a time. Beyond `most_left` entries it
// waits for the device, or else submits them regardless.
void Window::feed(Lock& lock, std::size_t most_left, bool may_wait) {
  while (!backlog_.empty()) {
    const Trace* trace = backlog_.front().trace.get();
    const bool is_paced =
        trace && trace->is_loop && backlog_.front().trace->sequence.is_unsettled();
    if (is_paced && last_fed_ && !last_fed_->is_reached()) {
      if (backlog_entries_ <= most_left) return;
      if (may_wait) {
        const auto marker = last_fed_;
        note_state();
        lock.unlock();
        marker->wait();
        lock.lock();
        continue;
      }
    }
    const Waiting next = std::move(backlog_.front());
    backlog_.pop_front();
    backlog_entries_ -= next.entries.size();
    // A GPU would stand idle while the host learns that a run has ended, so it gets one more.
    const bool runs_ahead = stream_.device.properties().kind == DeviceKind::cuda;
    if (is_paced && runs_ahead) last_fed_ = stream_.queue->record(false);
    next.action ? next.action() : submit(next.trace.get(), next.entries);
    if (is_paced && !runs_ahead) last_fed_ = stream_.queue->record(false);
  }
}

void Window::note_state() {
  const bool holds_work = held_count_ > 0 || !backlog_.empty();
  was_used_ |= holds_work;
  if (holds_work == holds_work_.load(std::memory_order_relaxed)) return;
  holds_work_ = holds_work;
  note_holding(holds_work);
}

void Window::release(Pace pace) {
  Lock lock(mutex_);
  release(lock, pace);
}

void Window::release(Lock& lock, Pace pace) {
  if (holds_work_) {
    const ScopeExit note([&] { note_state(); });
    // Another thread may add to it while this one waits.
    while (held_count_ > 0 || !backlog_.empty()) {
      match(/*is_final=*/true);
      feed(lock, 0, std::exchange(pace, Pace::at_once) == Pace::before_waiting);
    }
  }
  traces_.note_break();
  if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
}

void Window::follow_with(std::function<void()> action) {
  const Lock lock(mutex_);
  const ScopeExit note([&] { note_state(); });
  match(/*is_final=*/true);
  traces_.note_break();
  if (backlog_.empty()) return action();
  backlog_.push_back({.action = std::move(action)});
}

bool Window::tick() {
  Lock lock(mutex_, std::try_to_lock);
  if (!lock) return true;
  if (!holds_work_) return std::exchange(was_used_, false);
  submitter_->act_for([&] {
    try {
      const bool is_idle = stream_.queue->is_idle();
      if (backlog_.empty() && std::exchange(is_overdue_, true)) {
        for (const auto& trace : traces_.candidates()) note_lateness(*trace, is_idle);
        match(/*is_final=*/true);
      }
      // A device that has run dry would do so again before the next tick.
      feed(lock, is_idle && std::exchange(has_run_dry_, true) ? 0 : SIZE_MAX, /*may_wait=*/false);
      has_run_dry_ &= is_idle;
    } catch (...) {
      failure_ = std::current_exception();
    }
  });
  note_state();
  return true;
}

void Window::reset() {
  Lock lock(mutex_);
  release(lock, Pace::at_once);
  traces_ = {};
}

}  // namespace lanewise::window
