#include "cpu/threads/scheduler.h"

#include <pthread.h>

#include <utility>

#include "cpu/os/machine_limits.h"
#include "support/long_mutex.h"

namespace lanewise::cpu {

// Never destroyed, because its workers never end.
Scheduler& Scheduler::instance() {
  static Lazy<Scheduler> scheduler;
  return scheduler.get([] { return new Scheduler; });
}

Scheduler::Scheduler() : pool_(thread_limit()) {
  // These run before ForkSafeMutex's. Work must finish first, because it may compile a child.
  static Scheduler* self = nullptr;
  if (std::exchange(self, this)) return;  // the parent was forked just here
  pthread_atfork([] { self->prepare_for_fork(); }, [] { self->mutex_.unlock(); },
                 [] { self->reset_after_fork(); });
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
