#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <functional>
#include <mutex>

#include "cpu/threads/slot.h"

namespace lanewise::cpu {

// Worker threads, one fewer than the pool's size because the thread that owns or awaits a job works
// too. They start on first use and last as long as the process.
class ThreadPool {
 public:
  static constexpr std::size_t most_jobs = 32;  // at once; any more get no help

  explicit ThreadPool(int size) : size_(size) {}

  int size() const { return size_; }

  // Runs a job on this thread, and on each idle one if it is long enough to gain from that.
  // The threads that wait for it at `waiters` are woken so that they can `help`.
  void run(Job& job, Wakeup& waiters);

  // These consider the jobs that those threads wait for, or every job.
  bool needs_help(const Wakeup* waiters = nullptr) const;
  void help(const Wakeup* waiters = nullptr);

  // Has a worker call `task`, which must not throw. If all stay busy with other such tasks, which
  // may be waiting for this one, a new thread does.
  void post(std::function<void()> task);

  // In a forked child: forgets the parent's threads and what they were doing.
  void reset_after_fork();

 private:
  void start_workers();
  [[noreturn]] void work(int seat);
  void run_posted_task(std::unique_lock<std::mutex> lock, bool is_worker);
  void watch_for_starvation();
  Slot* offer(Job& job, const Wakeup& waiters);
  bool is_worth_waking_for(const Job& job) const;

  int size_;
  std::array<Slot, most_jobs> slots_;
  alignas(64) std::atomic<std::size_t> slots_in_use_ =
      0;  // the most there have been, which workers watch
  std::atomic<bool> has_tasks_ = false;
  std::atomic<bool> started_ = false;
  Wakeup workers_;
  alignas(64) std::atomic<Clock::time_point> last_shared_job_{};
  std::mutex mutex_;
  std::deque<std::function<void()>> tasks_;
  std::uint64_t tasks_taken_ = 0;
  int workers_in_tasks_ = 0;
  bool is_watched_ = false;
};

}  // namespace lanewise::cpu
