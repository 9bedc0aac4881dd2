#pragma once

#include <array>
#include <cstddef>
#include <memory>

#include "backend/library_call.h"
#include "lanewise/device.h"

namespace lanewise::backend {

class Queue;

enum class StreamKind { legacy, blocking, non_blocking };

// What a GPU's driver does for a whole program, and the CPU has no need of. Attributes, limits and
// advice go by CUDA's numbers. Each throws a Numbered error if the driver refuses.
class Services {
 public:
  struct NativeQueue {
    std::unique_ptr<Queue> queue;
    void* stream;
  };

  virtual ~Services() = default;

  // For the libraries that the calling thread goes on to use.
  virtual void make_current() = 0;
  // Waits for other libraries' streams too.
  virtual void synchronize() = 0;
  virtual int attribute(int which) = 0;
  virtual std::array<char, 16> uuid() = 0;
  virtual std::size_t free_bytes() = 0;
  virtual std::size_t limit(int which) = 0;
  virtual void set_limit(int which, std::size_t value) = 0;
  virtual void reset_persisting_cache() = 0;

  // The driver orders the legacy stream with the blocking ones.
  virtual NativeQueue create_queue(StreamKind kind, int priority) = 0;
  virtual int greatest_priority() = 0;
  virtual void set_stream_attribute(void* stream, int which, const void* value) = 0;
  // What `submit` has one of NVIDIA's libraries give the stream, which does not run it now.
  virtual std::shared_ptr<LibraryCall> capture(void* stream,
                                               const std::function<void()>& submit) = 0;

  virtual void register_host(void* address, std::size_t bytes, unsigned flags) = 0;
  virtual void unregister_host(void* address) noexcept = 0;
  // `device` is -1 for the host.
  virtual void prefetch(const void* address, std::size_t bytes, int device, void* stream) = 0;
  virtual void advise(const void* address, std::size_t bytes, int advice, int device) = 0;

  virtual bool can_reach(Services& peer) = 0;
  virtual void set_peer_access(Services& peer, bool is_enabled) = 0;
};

}  // namespace lanewise::backend
