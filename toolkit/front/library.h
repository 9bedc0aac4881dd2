#pragma once

// What the fronts of cuBLAS, cuFFT, cuRAND and cuSPARSE share. On a GPU each function calls
// NVIDIA's of the same name, and on the CPU one of ours.

#include <functional>

#include "cpu/threads/team.h"
#include "front/entry.h"
#include "runtime/call.h"
#include "support/literal.h"
#include "window/watchdog.h"

namespace lanewise::front {

using raw::lack;
using raw::require;
using runtime::at;

// One of a library's own statuses.
struct Failure {
  int status;
};

inline void succeed(int status) {
  if (status != 0) throw Failure{status};
}

bool is_on_gpu();

class Library {
 public:
  struct Description {
    const char* name;
    int release;  // which ends the name of NVIDIA's file in CUDA 13
    int bad_handle, bad_value, no_memory, not_supported, failed;
  };

  constexpr explicit Library(const Description& description) noexcept : description_(description) {}

  // Gives the status for what `body` throws.
  int guard(const char* function, const std::function<void()>& body) const noexcept;
  void* find_nvidias(const char* function);

  // The stream that a handle's work goes to, and the one that NVIDIA's library was last told of.
  struct Binding {
    cudaStream_t stream = nullptr;
    void* native = nullptr;
  };
  Binding binding(std::uintptr_t handle);
  void bind(std::uintptr_t handle, Binding binding);
  void forget(std::uintptr_t handle);

 private:
  struct State;
  State& state();

  const Description description_;
  std::once_flag made_;
  State* state_ = nullptr;  // never destroyed: a program's static objects use handles too
};

// How a call on the CPU gives its stream work.
struct Submission {
  // `nanoseconds` is the work's time on one thread.
  void enqueue(double nanoseconds, std::function<void(cpu::Team&)> work) const;

  // Refuses an array that is null or leaves its allocation. `name` is the parameter's.
  void check_array(const char* name, const void* start, std::int64_t count,
                   size_t bytes_each) const;

  const char* function;
  raw::Stream& stream;
};

// For a mistake that shows only as the work runs. It is the device's fault from then on.
[[noreturn]] void throw_fault(const char* function, const std::string& mistake);

// A number that is read now if it is on the host, and otherwise when the work runs.
template <class T>
class Scalar {
 public:
  Scalar(const Submission& call, const T* address, bool is_on_device) {
    if (is_on_device) {
      call.check_array("a scalar", address_ = address, 1, sizeof(T));
    } else {
      value_ = at(address);
    }
  }

  T get() const { return address_ ? *address_ : value_; }

 private:
  T value_{};
  const T* address_ = nullptr;
};

template <class Handle>
std::uintptr_t key_of(Handle handle) {
  if constexpr (std::is_pointer_v<Handle>) {
    return reinterpret_cast<std::uintptr_t>(handle);
  } else {
    return handle;
  }
}

template <Library& library, Literal name, class... Parameters>
void call_nvidias(Parameters... arguments) {
  static void* const function = library.find_nvidias(name.text);
  succeed(reinterpret_cast<int (*)(Parameters...)>(function)(arguments...));
}

template <class Status>
Status guard(const Library& library, const char* function, const auto& body) {
  return static_cast<Status>(library.guard(function, std::cref(body)));
}

// The functions of a library whose handles have a stream, which `set_stream` sets. `Context` is a
// handle's state on the CPU.
template <Library& library, Literal set_stream, class Context>
struct Entries {
  using Contexts = runtime::Handles<Context>;

  // One that does no work on the device.
  template <Literal name, auto on_cpu, class Status, class... Parameters>
  static Status plain(Parameters... arguments) {
    return guard<Status>(library, name.text, [&] {
      if (!is_on_gpu()) return call_converted(on_cpu, arguments...);
      window::release_all();
      call_nvidias<library, name>(arguments...);
    });
  }

  // One that does. `on_cpu` gets a Submission and the handle's Context in place of the handle.
  template <Literal name, auto on_cpu, class Status, class Handle, class... Parameters>
  static Status work(Handle handle, Parameters... arguments) {
    return guard<Status>(library, name.text, [&] {
      raw::Stream& stream = follow(handle, library.binding(key_of(handle)).stream);
      if (stream.device.services) {
        const auto forward = [&] { call_nvidias<library, name>(handle, arguments...); };
        return stream.admit(name.text, std::cref(forward));
      }
      call_converted(on_cpu, std::pair(Submission{name.text, stream}, context_at(handle)),
                     arguments...);
    });
  }

  template <Literal name, class Status, class Handle>
  static Status destroy(Handle handle) {
    return guard<Status>(library, name.text, [&] {
      library.forget(key_of(handle));
      if (is_on_gpu()) return call_nvidias<library, name>(handle);
      Contexts::take(reinterpret_cast<void*>(key_of(handle)));
    });
  }

  template <class Status, class Handle>
  static Status put_stream(Handle handle, cudaStream_t stream) {
    return guard<Status>(library, set_stream.text, [&] {
      void* native = runtime::stream_at(stream).native_handle();
      if (is_on_gpu()) {
        call_nvidias<library, set_stream>(handle, native);
      } else {
        context_at(handle);
      }
      library.bind(key_of(handle), {stream, native});
    });
  }

  template <class Status, class Handle>
  static Status get_stream(Handle handle, cudaStream_t* stream) {
    return guard<Status>(library, set_stream.text, [&] {
      require(key_of(handle) != 0, raw::Status::invalid_handle);
      at(stream) = library.binding(key_of(handle)).stream;
    });
  }

  static std::shared_ptr<Context> context_at(auto handle) {
    return Contexts::at(reinterpret_cast<void*>(key_of(handle)));
  }

 private:
  // Each thread has its own stream behind cudaStreamPerThread.
  static raw::Stream& follow(auto handle, cudaStream_t name) {
    raw::Stream& stream = runtime::stream_at(name);
    if (name == cudaStreamPerThread &&
        stream.native_handle() != library.binding(key_of(handle)).native) {
      succeed(put_stream<int>(handle, name));
    }
    return stream;
  }
};

// For a function that gives a part of a library's version, such as 13 of 13.0.0.
template <int major>
void get_property(int part, int* value) {
  require(part >= 0 && part <= 2);
  at(value) = part == 0 ? major : 0;
}

}  // namespace lanewise::front
