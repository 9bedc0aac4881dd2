#include "support/fork_safe_mutex.h"

#include <pthread.h>

#include <utility>

#include "support/long_mutex.h"

namespace lanewise {
namespace {

std::mutex list_mutex;
ForkSafeMutex* list = nullptr;

}  // namespace

// At load, so that handlers which others register later run before these.
// NOLINTNEXTLINE(bugprone-throwing-static-initialization): it only stores the handlers
const int ForkSafeMutex::registered = pthread_atfork(
    [] {
      LongMutex::before_fork();
      lock_all();
    },
    [] {
      unlock_all();
      LongMutex::after_fork(/*is_child=*/false);
    },
    [] {
      LongMutex::after_fork(/*is_child=*/true);
      restart_all();
    });

ForkSafeMutex::ForkSafeMutex(std::function<void()> in_child) : in_child_(std::move(in_child)) {
  std::scoped_lock lock(list_mutex);
  next_ = std::exchange(list, this);
}

ForkSafeMutex::~ForkSafeMutex() {
  std::scoped_lock lock(list_mutex);
  ForkSafeMutex** link = &list;
  while (*link != this) link = &(*link)->next_;
  *link = next_;
}

void ForkSafeMutex::lock_all() {
  list_mutex.lock();
  for (ForkSafeMutex* each = list; each; each = each->next_) each->lock();
}

void ForkSafeMutex::unlock_all() {
  for (ForkSafeMutex* each = list; each; each = each->next_) each->unlock();
  list_mutex.unlock();
}

void ForkSafeMutex::restart_all() {
  for (ForkSafeMutex* each = list; each; each = each->next_) {
    if (each->in_child_) each->in_child_();
  }
  unlock_all();
}

}  // namespace lanewise
