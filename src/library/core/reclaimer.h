#pragma once

#include <atomic>
#include <deque>
#include <exception>
#include <memory>
#include <vector>

#include "backend/backend.h"
#include "support/fork_safe_mutex.h"

namespace lanewise::core {

// A device's queues, and the resources that work in them may still be using.
//
// Launches count no references. Instead, whatever loses its last handle is retired here and
// destroyed once every queue has passed the point where it stood. That also covers memory that a
// kernel reaches through a raw address.
class Reclaimer {
 public:
  // The queue stays until it is idle and has no other owner.
  void add(std::shared_ptr<backend::Queue> queue);

  void retire(std::shared_ptr<const void> resource, std::size_t bytes = 0) noexcept;
  // Destroys what is no longer in use, and waits until at most `bytes` remain.
  void collect(std::size_t bytes = SIZE_MAX);

  bool is_idle();
  // Waits for every queue, and throws the first fault among them.
  void synchronize();

 private:
  using Queues = std::vector<std::shared_ptr<backend::Queue>>;
  struct Retired {
    std::shared_ptr<const void> resource;
    std::size_t bytes = 0;
    std::vector<std::shared_ptr<backend::Marker>> markers;
  };

  Queues queues();
  void drop_abandoned_queues();

  ForkSafeMutex mutex_;
  Queues queues_;
  std::exception_ptr abandoned_fault_;
  std::deque<Retired> retired_;
  std::size_t retired_bytes_ = 0;
  std::atomic<bool> has_retired_ = false;
};

}  // namespace lanewise::core
