#pragma once

#include <memory>
#include <mutex>
#include <set>

#include "cpu/threads/task_sequence.h"
#include "cpu/threads/thread_pool.h"

namespace lanewise::cpu {

// The process's thread pool and the sequences that use it. Before a fork they finish what has been
// submitted, so the child sees whole results; it starts threads of its own when it needs them.
class Scheduler {
 public:
  static Scheduler& instance();

  ThreadPool& pool() { return pool_; }

  std::shared_ptr<TaskSequence> open_sequence();
  void close_sequence(const std::shared_ptr<TaskSequence>& sequence);

 private:
  Scheduler();
  void prepare_for_fork();
  void reset_after_fork();

  ThreadPool pool_;
  std::mutex mutex_;
  std::set<std::shared_ptr<TaskSequence>> sequences_;
};

}  // namespace lanewise::cpu
