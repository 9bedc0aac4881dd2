#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <functional>
#include <memory>
#include <mutex>

#include "cpu/threads/faults.h"
#include "cpu/threads/thread_pool.h"

namespace lanewise::cpu {

// Tasks that run one at a time, in order. It has no thread of its own: a task runs on a worker, on
// a thread that waits for it, or at once on the thread that submits it.
class TaskSequence : public std::enable_shared_from_this<TaskSequence> {
 public:
  // A count of tasks: it is reached when that many have finished.
  using Ticket = std::uint64_t;

  explicit TaskSequence(ThreadPool& pool) : pool_(pool) {}

  // Runs `task` here and now, unless earlier ones are unfinished.
  bool try_run_now(auto task) {
    if (!try_begin_now()) return false;
    run_guarded(task);
    end_now();
    return true;
  }
  void submit(std::function<void()> task);

  Ticket last_ticket() const { return submitted_; }
  bool has_reached(Ticket ticket) const { return finished_ >= ticket; }
  void wait_for(Ticket ticket);

  // Where the threads in `wait_for` are, for a task that can use their help.
  Wakeup& waiters() { return waiters_; }

  // A task's exception is kept until it is rethrown. A running task may ask whether the thread that
  // submitted it has one.
  bool has_fault() { return faults_.has(running_for_); }
  Submitter running_for() const { return running_for_; }
  void rethrow_fault() { faults_.report(); }

  // In a forked child: drops the tasks that the parent's other threads had submitted.
  void reset_after_fork();

 private:
  using Lock = std::unique_lock<std::mutex>;

  void run_guarded(auto& task) {
    try {
      task();
    } catch (...) {
      faults_.add(running_for_, std::current_exception());
    }
  }
  bool try_begin_now();
  void end_now();
  void run_until(Ticket ticket);
  void hand_over(Lock lock);

  ThreadPool& pool_;
  std::mutex mutex_;
  std::deque<std::pair<std::function<void()>, Submitter>> tasks_;
  bool running_ = false;
  Submitter running_for_ = Submitter::current();
  Faults faults_;
  std::atomic<Ticket> submitted_ = 0;
  std::atomic<bool> posted_ = false;
  alignas(64) std::atomic<Ticket> finished_ = 0;
  std::atomic<bool> unattended_ = false;  // there are tasks, and no thread is running them
  Wakeup waiters_;
};

}  // namespace lanewise::cpu
