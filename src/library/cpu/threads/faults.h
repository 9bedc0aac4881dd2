#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <vector>

#include "lanewise/submitter.h"

namespace lanewise::cpu {

// The faults of one stream that are still to be reported. Each belongs to the thread that submitted
// the work, so threads that share the stream neither lose launches nor errors to each other.
class Faults {
 public:
  // A thread's later ones are dropped until this one is reported.
  void add(Submitter owner, std::exception_ptr error);
  bool has(Submitter owner) { return !is_empty_ && find_unreported(owner); }

  // Throws this thread's fault. A thread may also launch and leave the waiting to another, so one
  // that its owner does not come for within a moment is thrown too, and is still kept for it.
  void report();
  // Such an owner has gone on, with this call, without asking.
  void forget_reported(Submitter owner) {
    if (!is_empty_) erase_reported(owner);
  }

  void reset_after_fork();

 private:
  struct Fault {
    Submitter owner;
    std::exception_ptr error;
    std::chrono::steady_clock::time_point owners_until;
    bool is_reported = false;  // to another thread
  };

  bool find_unreported(Submitter owner);
  void erase_reported(Submitter owner);

  std::atomic<bool> is_empty_ = true;
  std::mutex mutex_;
  std::condition_variable taken_;
  std::vector<Fault> faults_;
};

}  // namespace lanewise::cpu
