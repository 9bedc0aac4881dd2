#include "cpu/threads/thread_pool.h"

#include <pthread.h>

#include <algorithm>
#include <utility>
#include "cpu/os/affinity.h"
#include "support/background.h"

namespace lanewise::cpu {
namespace {

using namespace std::chrono_literals;

// Waking a sleeping thread costs the waker several microseconds, and the sleeper more.
constexpr Nanoseconds work_worth_waking_for = 50us;

constexpr auto patience_of_a_task = 10ms;

// Workers sit from 1 on, and every other thread in 0.
[[gnu::tls_model("initial-exec")]] thread_local int own_seat = 0;
thread_local std::array<std::uint64_t, ThreadPool::most_jobs> last_tickets{};

}  // namespace

Slot* ThreadPool::offer(Job& job, const Wakeup& waiters) {
  for (std::size_t i = 0; i < slots_.size(); ++i) {
    Slot& slot = slots_[i];
    if (!slot.try_take()) continue;
    slot.open(job, waiters, size_);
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

void ThreadPool::run(Job& job, Wakeup& waiters) {
  if (job.finish_alone_if_tiny(size_)) return;
  start_workers();
  job.plan(size_);
  Job::Cursor cursor = job.enter(own_seat, /*is_owner=*/true);
  const Job::Chunk first = job.take(cursor, {});
  Slot* slot = offer(job, waiters);
  waiters.notify();
  if (workers_.has_sleepers() && is_worth_waking_for(job)) workers_.notify();
  bool is_first = true;
  bool is_long = false;
  const Clock::duration time = job.work(cursor, first, [&](Nanoseconds so_far) {
    if (std::exchange(is_first, false)) job.note_pace(first, so_far);
    if (so_far > work_worth_waking_for && !std::exchange(is_long, true)) workers_.notify();
  });
  job.add_work(time);
  last_shared_job_.store(Clock::now(), std::memory_order_relaxed);
  if (slot) slot->close();
}

bool ThreadPool::needs_help(const Wakeup* waiters) const {
  for (std::size_t i = 0; i < slots_in_use_; ++i) {
    if (slots_[i].new_ticket(waiters, last_tickets[i]) != 0) return true;
  }
  return false;
}

void ThreadPool::help(const Wakeup* waiters) {
  for (std::size_t i = 0; i < slots_in_use_; ++i)
    slots_[i].help(own_seat, waiters, last_tickets[i]);
}

void ThreadPool::post(std::function<void()> task) {
  start_workers();
  {
    const std::lock_guard lock(mutex_);
    tasks_.push_back(std::move(task));
    has_tasks_ = true;
    watch_for_starvation();
  }
  workers_.notify();
}

void ThreadPool::start_workers() {
  if (started_) return;
  const std::lock_guard lock(mutex_);
  if (started_.exchange(true)) return;
  const Cores cores = usable_cores();
  try {
    // Even a pool of one needs a worker, for the launches that nobody waits for.
    for (int seat = 1; seat < std::max(size_, 2); ++seat) {
      std::thread([this, seat, cores] {
        run_on(cores);  // whatever thread starts the workers may be bound
        work(seat);
      }).detach();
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
    if (has_tasks_) run_posted_task(std::unique_lock(mutex_, std::try_to_lock), true);
    help();
  }
}

void ThreadPool::run_posted_task(std::unique_lock<std::mutex> lock, bool is_worker) {
  if (!lock || tasks_.empty()) return;
  std::function<void()> task = std::move(tasks_.front());
  tasks_.pop_front();
  has_tasks_ = !tasks_.empty();
  ++tasks_taken_;
  workers_in_tasks_ += is_worker;
  watch_for_starvation();
  lock.unlock();
  std::exchange(task, nullptr)();
  lock.lock();
  workers_in_tasks_ -= is_worker;
}

// Needs the lock.
void ThreadPool::watch_for_starvation() try {
  if (is_watched_ || tasks_.empty() || workers_in_tasks_ < std::max(size_ - 1, 1)) return;
  std::thread([this, taken = tasks_taken_] {
    block_signals_except_faults();
    std::this_thread::sleep_for(patience_of_a_task);
    std::unique_lock lock(mutex_);
    is_watched_ = false;
    if (tasks_taken_ == taken) return run_posted_task(std::move(lock), false);
    watch_for_starvation();
  }).detach();
  is_watched_ = true;
} catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch): as in start_workers
}

// Threads that no longer exist may hold the locks, so the old members cannot even be destroyed.
void ThreadPool::reset_after_fork() {
  const int size = size_;
  std::construct_at(this, size);
  last_tickets = {};
}

}  // namespace lanewise::cpu
