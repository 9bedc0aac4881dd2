#pragma once

// What every function of the runtime API shares: errors, the current device, and handles.

#define __LW_PLAIN_API
#include <lanewise/runtime/api.h>

#include <mutex>
#include <unordered_map>

#include "cpu/audit/python_caller.h"
#include "raw/stream.h"

namespace lanewise::runtime {

using raw::lack;
using raw::require;
using raw::Status;

[[noreturn]] inline void refuse(cudaError_t error) {
  throw raw::Refusal{static_cast<Status>(error)};
}

inline void check(cudaError_t error) {
  if (error != cudaSuccess) refuse(error);
}

// Gives the number of the exception in flight, and prints its explanation if it has one.
LANEWISE_API Status number_exception() noexcept;
// The same, and keeps the number as the thread's last error.
cudaError_t note_exception() noexcept;
LANEWISE_API cudaError_t& last_error() noexcept;

cudaError_t call(const auto& body) noexcept {
  const cpu::audit::PythonCaller caller;
  try {
    body();
    return cudaSuccess;
  } catch (...) {
    return note_exception();
  }
}

inline cudaError_t lacking(const char* function) {
  return call([&] { lack(function); });
}

// What a pointer parameter points to.
template <class T>
T& at(T* pointer) {
  require(pointer != nullptr);
  return *pointer;
}

// The calling thread's device. The second refuses one that has faulted.
LANEWISE_API raw::Device& chosen_device();
LANEWISE_API raw::Device& current_device();
// A thread has none until it needs one.
LANEWISE_API raw::Device* device_if_chosen();
LANEWISE_API void choose_device(raw::Device* device);

// While this is set, the calling thread's null stream is its own.
LANEWISE_API extern thread_local bool is_default_per_thread;
LANEWISE_API raw::Stream& stream_at(cudaStream_t handle);
std::shared_ptr<raw::Event> event_at(cudaEvent_t handle);

// The objects that a program has made and not yet destroyed.
template <class T, Status otherwise = Status::invalid_handle>
class Handles {
 public:
  template <class Handle>
  static Handle add(std::shared_ptr<T> object, void* handle = nullptr) {
    if (!handle) handle = object.get();
    const std::scoped_lock lock(table().mutex_);
    table().objects_.emplace(handle, std::move(object));
    return static_cast<Handle>(handle);
  }
  static std::shared_ptr<T> at(const void* handle) {
    const std::scoped_lock lock(table().mutex_);
    const auto found = table().objects_.find(handle);
    require(found != table().objects_.end(), otherwise);
    return found->second;
  }
  static std::shared_ptr<T> take(const void* handle) {
    const std::scoped_lock lock(table().mutex_);
    const auto found = table().objects_.extract(handle);
    require(!found.empty(), otherwise);
    return found.mapped();
  }

 private:
  // Never destroyed: a program's static objects use handles too.
  static Handles& table() {
    static auto& instance = *new Handles;
    return instance;
  }

  std::mutex mutex_;
  std::unordered_map<const void*, std::shared_ptr<T>> objects_;
};

}  // namespace lanewise::runtime
