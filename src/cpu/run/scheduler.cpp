#include "cpu/run/scheduler.h"

#include <pthread.h>

#include "cpu/run/machine_limits.h"

namespace lanewise::cpu {

// Never destroyed, because its workers never end.
Scheduler& Scheduler::instance() {
  static Scheduler& scheduler = *new Scheduler;
  return scheduler;
}

Scheduler::Scheduler() : pool_(thread_limit()) {
  pthread_atfork([] { instance().prepare_for_fork(); }, [] { instance().mutex_.unlock(); },
                 [] { instance().reset_after_fork(); });
}

std::shared_ptr<Timeline> Scheduler::open_timeline() {
  const std::lock_guard lock(mutex_);
  return *timelines_.insert(std::make_shared<Timeline>(pool_)).first;
}

void Scheduler::close_timeline(const std::shared_ptr<Timeline>& timeline) {
  timeline->wait_for(timeline->last_ticket());
  const std::lock_guard lock(mutex_);
  timelines_.erase(timeline);
}

void Scheduler::prepare_for_fork() {
  mutex_.lock();
  for (const auto& timeline : timelines_) timeline->wait_for(timeline->last_ticket());
}

void Scheduler::reset_after_fork() {
  pool_.reset_after_fork();
  for (const auto& timeline : timelines_) timeline->reset_after_fork();
  mutex_.unlock();
}

}  // namespace lanewise::cpu
