#include "cpu/threads/task_sequence.h"

#include <limits>
#include <utility>

namespace lanewise::cpu {
namespace {

// As on a GPU, a thread that submits faster than the device works is held back in the end.
constexpr TaskSequence::Ticket most_pending_tasks = 4096;

}  // namespace

bool TaskSequence::try_begin_now() {
  const Lock lock(mutex_);
  if (running_ || !tasks_.empty()) return false;
  running_ = true;
  running_for_ = Submitter::current();
  faults_.forget_reported(running_for_);
  ++submitted_;
  return true;
}

void TaskSequence::end_now() {
  Lock lock(mutex_);
  ++finished_;
  running_ = false;
  hand_over(std::move(lock));
}

void TaskSequence::submit(std::function<void()> task) {
  faults_.forget_reported(Submitter::current());
  Lock lock(mutex_);
  tasks_.emplace_back(std::move(task), Submitter::current());
  const Ticket ticket = ++submitted_;
  if (running_) {
    lock.unlock();
  } else {
    hand_over(std::move(lock));
  }
  if (ticket - finished_ > most_pending_tasks && !has_reached(ticket)) {
    wait_for(ticket - most_pending_tasks / 2);
  }
}

// No thread is running the tasks. If any remain, a worker or a waiting thread will.
void TaskSequence::hand_over(Lock lock) {
  const bool has_tasks = !tasks_.empty();
  if (has_tasks) unattended_ = true;
  lock.unlock();
  waiters_.notify();
  if (!has_tasks || posted_.exchange(true)) return;
  pool_.post([self = shared_from_this()] {
    self->posted_ = false;
    self->run_until(std::numeric_limits<Ticket>::max());
  });
}

void TaskSequence::run_until(Ticket ticket) {
  if (!unattended_) return;
  Lock lock(mutex_);
  if (!unattended_.exchange(false)) return;
  running_ = true;
  while (!tasks_.empty() && !has_reached(ticket)) {
    std::function<void()> task = std::move(tasks_.front().first);
    running_for_ = tasks_.front().second;
    tasks_.pop_front();
    lock.unlock();
    run_guarded(task);
    task = nullptr;
    lock.lock();
    ++finished_;
    waiters_.notify();
  }
  running_ = false;
  hand_over(std::move(lock));
}

void TaskSequence::wait_for(Ticket ticket) {
  while (!has_reached(ticket)) {
    run_until(ticket);
    if (has_reached(ticket)) return;
    pool_.help(&waiters_);
    waiters_.wait_until(
        [&] { return has_reached(ticket) || unattended_ || pool_.needs_help(&waiters_); });
  }
}

void TaskSequence::reset_after_fork() {
  std::construct_at(&mutex_);
  std::construct_at(&tasks_);
  std::construct_at(&waiters_);
  faults_.reset_after_fork();
  running_ = posted_ = unattended_ = false;
  finished_ = submitted_.load();
}

}  // namespace lanewise::cpu
