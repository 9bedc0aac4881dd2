#include "core/reclaimer.h"

#include <algorithm>
#include <iterator>
#include <utility>

namespace lanewise::core {

void Reclaimer::add(std::shared_ptr<backend::Queue> queue) {
  drop_abandoned_queues();
  std::scoped_lock lock(mutex_);
  queues_.push_back(std::move(queue));
}

void Reclaimer::retire(std::shared_ptr<const void> resource, std::size_t bytes) noexcept {
  Retired retired{std::move(resource), bytes};
  for (const auto& queue : queues()) {
    if (queue->is_idle()) continue;
    try {
      retired.markers.push_back(queue->record(false));
    } catch (const Error&) {
      queue->drain();
    }
  }
  if (!retired.markers.empty()) {
    std::scoped_lock lock(mutex_);
    retired_bytes_ += bytes;
    retired_.push_back(std::move(retired));
    has_retired_ = true;
  }
  collect();
}

void Reclaimer::collect(std::size_t bytes) {
  while (has_retired_.load(std::memory_order_relaxed)) {
    Retired oldest;  // destroyed outside the lock, since a user's owner may call back in
    std::unique_lock lock(mutex_);
    if (retired_.empty()) {
      has_retired_ = false;
      return;
    }
    const bool must_wait = retired_bytes_ > bytes;
    const auto markers = retired_.front().markers;
    lock.unlock();
    for (const auto& marker : markers) {
      if (must_wait) marker->wait();
      if (!marker->is_reached()) return;
    }
    lock.lock();
    if (retired_.empty() || retired_.front().markers != markers) continue;
    oldest = std::move(retired_.front());
    retired_.pop_front();
    retired_bytes_ -= oldest.bytes;
  }
}

bool Reclaimer::is_idle() { return std::ranges::all_of(queues(), &backend::Queue::is_idle); }

void Reclaimer::synchronize() {
  const Queues all = queues();
  for (const auto& queue : all) queue->drain();
  collect();
  for (const auto& queue : all) queue->report_fault();
  std::scoped_lock lock(mutex_);
  if (abandoned_fault_) std::rethrow_exception(std::exchange(abandoned_fault_, nullptr));
}

Reclaimer::Queues Reclaimer::queues() {
  std::scoped_lock lock(mutex_);
  return queues_;
}

void Reclaimer::drop_abandoned_queues() {
  Queues abandoned;
  std::unique_lock lock(mutex_);
  for (const auto& queue : queues_) {
    if (queue.use_count() == 1) abandoned.push_back(queue);
  }
  lock.unlock();
  for (const auto& queue : abandoned) {
    if (!queue->is_idle()) continue;
    std::exception_ptr fault;
    try {
      queue->report_fault();
    } catch (const DeviceError&) {
      fault = std::current_exception();
    }
    std::scoped_lock relock(mutex_);
    if (!abandoned_fault_) abandoned_fault_ = fault;
    std::erase(queues_, queue);
  }
}

}  // namespace lanewise::core
