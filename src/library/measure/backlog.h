#pragma once

#include <deque>
#include <functional>
#include <mutex>
#include <utility>
#include "support/long_mutex.h"

namespace lanewise::observe {

// Items that a listener digests once the device has finished their `sample`. Submitting threads
// digest what is ready, so that markers do not pile up, and never wait for the device.
template <class Item>
class Backlog {
 public:
  // `digest` runs with the lock held.
  explicit Backlog(std::function<void(const Item&)> digest) : digest_(std::move(digest)) {}

  void add(Item item) {
    const std::scoped_lock lock(mutex_);
    digest_finished();
    items_.push_back(std::move(item));
  }

  // Waits for the items so far, and returns a lock on what they were digested into.
  std::unique_lock<LongMutex> settle() {
    std::unique_lock lock(mutex_);
    const std::deque<Item> awaited = items_;
    lock.unlock();
    for (const Item& item : awaited) item.sample->outcome();
    lock.lock();
    digest_finished();
    return lock;
  }

 private:
  void digest_finished() {
    for (; !items_.empty() && items_.front().sample->is_finished(); items_.pop_front()) {
      digest_(items_.front());
    }
  }

  const std::function<void(const Item&)> digest_;
  LongMutex mutex_;
  std::deque<Item> items_;
};

}  // namespace lanewise::observe
