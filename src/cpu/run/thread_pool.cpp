#include "cpu/run/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <csignal>
#include <memory>
#include <span>

namespace lanewise::cpu {
namespace {

using namespace std::chrono_literals;

// Waking a sleeping thread costs the waker several microseconds, and the sleeper more.
constexpr Nanoseconds work_worth_waking_for = 50us;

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
  std::uint32_t seen = state;
  if (!(seen & open) || !state.compare_exchange_strong(seen, seen + 1)) return;
  if (!wanted || audience == wanted) {
    job->work();
    state &= ~open;
  }
  --state;
  helpers_left.notify();
}

void ThreadPool::Slot::close() {
  state &= ~open;
  helpers_left.wait_until([this] { return state == taken; });
  state.store(0, std::memory_order_release);
}

ThreadPool::Slot* ThreadPool::offer(Job& job, const Wakeup& audience) {
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    Slot& slot = slots_[i];
    if (std::uint32_t free = 0; !slot.state.compare_exchange_strong(free, Slot::taken)) continue;
    slot.job = &job;
    slot.audience.store(&audience, std::memory_order_relaxed);
    slot.state = Slot::taken | Slot::open;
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
  // The owner always has the first items, which its caches may still hold from the last job.
  const Job::Chunk first = job.plan(size_);
  Slot* slot = offer(job, audience);
  audience.notify();
  if (workers_.has_sleepers() && is_worth_waking_for(job)) workers_.notify();
  const Clock::time_point end = job.work(first, [&](Nanoseconds so_far) {
    if (so_far > work_worth_waking_for) workers_.notify();
  });
  last_shared_job_.store(end, std::memory_order_relaxed);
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
    for (int i = 0; i < std::max(size_ - 1, 1); ++i) std::thread([this] { work(); }).detach();
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // The system allows no more threads. Work is still done by those that wait for it.
  }
}

void ThreadPool::work() {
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
