#pragma once

// What every function of the driver API shares. Most are the runtime's under another name.

#include <cuda.h>

#include "front/entry.h"
#include "runtime/call.h"
#include "support/shared_library.h"

struct CUctx_st {
  lanewise::raw::Device& device;
  const bool is_primary;
  std::atomic<unsigned> flags = 0;
  std::atomic<int> retains = 0;
  std::atomic<int> attachments = 0;

  // What ends with it, unless it is primary.
  std::mutex mutex;
  std::vector<std::weak_ptr<lanewise::raw::Block>> blocks;
  std::vector<std::weak_ptr<CUmod_st>> modules;
};

namespace lanewise::driver {

using raw::lack;
using raw::require;
using raw::Status;
using runtime::at;
using runtime::check;

// The number of the exception in flight.
CUresult number_exception() noexcept;

// The driver's errors are not the runtime's last one.
CUresult call_anywhere(const auto& body) noexcept {
  const cpu::audit::PythonCaller caller;
  const cudaError_t before = runtime::last_error();
  CUresult result = CUDA_SUCCESS;
  try {
    body();
  } catch (...) {
    result = number_exception();
  }
  runtime::last_error() = before;
  return result;
}

// These refuse a thread that has none, and a handle that is none.
CUctx_st& current_context();
CUctx_st& context_at(CUcontext handle);
// The current one if it is on that device, and otherwise the primary one.
CUctx_st& context_on(raw::Device& device);

CUresult call(const auto& body) noexcept {
  return call_anywhere([&] {
    current_context();
    body();
  });
}

template <class T>
void keep_with_context(std::vector<std::weak_ptr<T>> CUctx_st::* list,
                       const std::shared_ptr<T>& object) {
  CUctx_st& context = current_context();
  if (context.is_primary) return;
  const std::scoped_lock lock(context.mutex);
  std::vector<std::weak_ptr<T>>& kept = context.*list;
  if (kept.size() == kept.capacity()) std::erase_if(kept, &std::weak_ptr<T>::expired);
  kept.push_back(object);
}

void unload(const CUmod_st* module);

inline void* pointer(CUdeviceptr address) { return reinterpret_cast<void*>(address); }
inline CUdeviceptr number(const void* address) { return reinterpret_cast<CUdeviceptr>(address); }

// On a GPU: calls NVIDIA's function of that name, and throws its error.
template <class... Arguments>
void call_nvidias(const char* name, Arguments... arguments) {
  static const auto& library = *new SharedLibrary("libcuda.so.1");
  cudaError_t (*const function)(Arguments...) = library[name];
  check(function(arguments...));
}

template <auto function, bool needs_context, class... Parameters>
CUresult call_runtime(Parameters... arguments) {
  return call_anywhere([&] {
    if (needs_context) current_context();
    check(front::call_converted(function, arguments...));
  });
}

}  // namespace lanewise::driver

#define LANEWISE_SAME(name, ...) \
  LANEWISE_DEFINE(name, lanewise::driver::call_runtime<__VA_ARGS__, true>)
#define LANEWISE_SAME_ANYWHERE(name, ...) \
  LANEWISE_DEFINE(name, lanewise::driver::call_runtime<__VA_ARGS__, false>)
