#include "cpu/run/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <csignal>
#include <memory>
#include <span>
#include <utility>

namespace lanewise::cpu {
namespace {

using namespace std::chrono_literals;

// Waking a sleeping thread costs the waker several microseconds, and the sleeper more.
constexpr Nanoseconds work_worth_waking_for = 50us;

// Workers sit from 1 on, and every other thread in 0.
[[gnu::tls_model("initial-exec")]] thread_local int own_seat = 0;

// Signals sent to the process belong to its own threads.
void block_signals_except_faults() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGPROF}) sigdelset(&signals, fault);
  pthread_sigmask(SIG_SETMASK, &signals, nullptr);
}

}  // namespace

bool ThreadPool::Slot::is_open_to(const Wakeup* wanted) const {
  return (state & open) && (!wanted || audience == wanted);
}

void ThreadPool::Slot::help(const Wakeup* wanted) {
  if (own_seat >= seats.load(std::memory_order_relaxed)) return relax();
  if ((state++ & open) && (!wanted || audience == wanted)) {
    helped.fetch_add(job->help(own_seat).count(), std::memory_order_relaxed);
    if (state & open) state &= ~open;
  }
  --state;
  helpers_left.notify();
}

void ThreadPool::Slot::close() {
  if (state & open) state &= ~open;
  helpers_left.wait_until([this] { return state == taken; });
  job->add_work(Clock::duration(helped.exchange(0, std::memory_order_relaxed)));
  state &= ~taken;
}

ThreadPool::Slot* ThreadPool::offer(Job& job, int seats, const Wakeup& audience) {
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    Slot& slot = slots_[i];
    if (slot.state.fetch_or(Slot::taken) & Slot::taken) continue;
    slot.job = &job;
    slot.seats.store(seats, std::memory_order_relaxed);
    slot.audience.store(&audience, std::memory_order_relaxed);
    slot.state |= Slot::open;
    for (std::size_t used = slots_in_use_; used <= i;) {
      if (slots_in_use_.compare_exchange_weak(used, i + 1)) break;
    }
    return &slot;
  }
  return nullptr;
}

// A short job cannot repay a wake-up, but a burst of them can.
bool ThreadPool::is_worth_waking_for(const Job& job) const {
  return job.insists_on_help() || job.expected_work() > work_worth_waking_for ||
         Clock::now() - last_shared_job_.load(std::memory_order_relaxed) < Wakeup::spin_time;
}

void ThreadPool::run(Job& job, Wakeup& audience) {
  if (job.finish_alone_if_tiny(size_)) return;
  start_workers();
  const int seats = job.plan(size_);
  const Job::Chunk first = job.take(own_seat);
  Slot* slot = offer(job, seats, audience);
  audience.notify();
  if (workers_.has_sleepers() && is_worth_waking_for(job)) workers_.notify();
  bool is_long = false;
  const Clock::duration time = job.work(own_seat, first, [&](Nanoseconds so_far) {
    if (so_far < work_worth_waking_for || std::exchange(is_long, true)) return;
    if (slot && seats < size_) slot->seats.store(size_, std::memory_order_relaxed);
    workers_.notify();
  });
  job.add_work(time);
  last_shared_job_.store(Clock::now(), std::memory_order_relaxed);
  if (slot) slot->close();
}

bool ThreadPool::needs_help(const Wakeup* audience) const {
  return std::ranges::any_of(std::span(slots_).first(slots_in_use_),
                             [&](const Slot& slot) { return slot.is_open_to(audience); });
}

void ThreadPool::help(const Wakeup* audience) {
  for (Slot& slot : std::span(slots_).first(slots_in_use_)) {
    if (slot.is_open_to(audience)) slot.help(audience);
  }
}

void ThreadPool::post(std::function<void()> task) {
  start_workers();
  {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    has_tasks_ = true;
  }
  workers_.notify();
}

void ThreadPool::start_workers() {
  if (started_) return;
  const std::lock_guard lock(mutex_);
  if (started_.exchange(true)) return;
  try {
    // Even a pool of one needs a worker, for the launches that nobody waits for.
    for (int seat = 1; seat < std::max(size_, 2); ++seat) {
      std::thread([this, seat] { work(seat); }).detach();
    }
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // The system allows no more threads. Work is still done by those that wait for it.
  }
}

void ThreadPool::work(int seat) {
  own_seat = seat;
  block_signals_except_faults();
  pthread_setname_np(pthread_self(), "lanewise");
  while (true) {
    workers_.wait_until([this] { return needs_help() || has_tasks_; });
    if (has_tasks_) run_posted_task();
    help();
  }
}

void ThreadPool::run_posted_task() {
  std::unique_lock lock(mutex_, std::try_to_lock);
  if (!lock || tasks_.empty()) return;
  const std::function<void()> task = std::move(tasks_.front());
  tasks_.pop_front();
  has_tasks_ = !tasks_.empty();
  lock.unlock();
  task();
}

// Threads that no longer exist may hold the locks, so the old members cannot even be destroyed.
void ThreadPool::reset_after_fork() {
  const int size = size_;
  std::construct_at(this, size);
}

}  // namespace lanewise::cpu
