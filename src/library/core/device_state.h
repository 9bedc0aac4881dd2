#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <string>

#include "backend/backend.h"
#include "core/memory_pool.h"
#include "core/reclaimer.h"
#include "observe/stream_watch.h"
#include "support/fork_safe_mutex.h"

namespace lanewise::core {

class StreamState {
 public:
  ~StreamState() { queue->close(); }

  // After a copy, a fill or a matrix product.
  void note_submitted(const AnyBuffer& written, std::span<const AnyBuffer> others) const;

  DeviceState& device;
  const std::shared_ptr<backend::Queue> queue;
  const std::uint32_t number;
  observe::StreamWatch watch;
};

// One for each device, never destroyed: handles may outlive main().
class DeviceState {
 public:
  explicit DeviceState(std::unique_ptr<backend::Backend> backend);

  Device handle() const;
  backend::Backend& backend() const { return *backend_; }
  const DeviceProperties& properties() const { return properties_; }
  const std::string& id() const { return id_; }
  Reclaimer& reclaimer() { return reclaimer_; }

  // Every request to the compiler goes through it: see cache/ask.h.
  std::shared_ptr<cache::Store> cache();
  void set_cache(std::shared_ptr<cache::Store> store);

  const Stream& default_stream() const { return default_stream_; }
  Stream create_stream() { return open_stream(backend_->create_queue()); }
  Stream open_stream(const std::shared_ptr<backend::Queue>& queue);

  AnyBuffer allocate(std::size_t bytes, Memory memory);
  void trim();

  // These are ordered with no stream, and are done on return.
  void copy_now(void* to, const void* from, std::size_t bytes);
  void zero_now(void* to, std::size_t bytes);

 private:
  std::shared_ptr<void> find_block(std::size_t bytes, Memory memory);
  void finish_transfer();

  const std::unique_ptr<backend::Backend> backend_;
  const DeviceProperties& properties_;
  const std::string id_;
  MemoryPool pool_;
  Reclaimer reclaimer_;
  const std::unique_ptr<backend::Queue> transfers_;
  std::atomic<std::uint32_t> streams_created_ = 0;
  const Stream default_stream_;
  ForkSafeMutex cache_mutex_;
  std::shared_ptr<cache::Store> cache_;  // null for the default
};

}  // namespace lanewise::core
