#include "cpu/threads/scheduler.h"

#include <pthread.h>

#include "cpu/run/machine_limits.h"
#include "support/fork_safe_mutex.h"

namespace lanewise::cpu {

// Never destroyed, because its workers never end.
Scheduler& Scheduler::instance() {
  static Scheduler& scheduler = *new Scheduler;
  return scheduler;
}

Scheduler::Scheduler() : pool_(thread_limit()) {
  // The last handler to be registered runs first. Work must finish before those mutexes are locked,
  // because it may compile a child.
  const ForkSafeMutex registers_its_handlers;
  pthread_atfork([] { instance().prepare_for_fork(); }, [] { instance().mutex_.unlock(); },
                 [] { instance().reset_after_fork(); });
}

std::shared_ptr<TaskSequence> Scheduler::open_sequence() {
  const std::lock_guard lock(mutex_);
  return *sequences_.insert(std::make_shared<TaskSequence>(pool_)).first;
}

void Scheduler::close_sequence(const std::shared_ptr<TaskSequence>& sequence) {
  sequence->wait_for(sequence->last_ticket());
  const std::lock_guard lock(mutex_);
  sequences_.erase(sequence);
}

void Scheduler::prepare_for_fork() {
  mutex_.lock();
  for (const auto& sequence : sequences_) sequence->wait_for(sequence->last_ticket());
}

void Scheduler::reset_after_fork() {
  pool_.reset_after_fork();
  for (const auto& sequence : sequences_) sequence->reset_after_fork();
  mutex_.unlock();
}

}  // namespace lanewise::cpu
