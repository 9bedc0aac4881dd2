#include "front/library.h"

#include <fmt/format.h>

#include "cuda/driver/toolkit.h"
#include "support/shared_library.h"

namespace lanewise::front {

struct Library::State {
  std::mutex mutex;
  std::unordered_map<std::uintptr_t, Binding> bindings;
  std::optional<SharedLibrary> nvidias;
};

bool is_on_gpu() { return runtime::chosen_device().services != nullptr; }

Library::State& Library::state() {
  std::call_once(made_, [&] { state_ = new State; });
  return *state_;
}

int Library::guard(const char* function, const std::function<void()>& body) const noexcept try {
  try {
    body();
    return 0;
  } catch (raw::Refusal& refusal) {
    if (!refusal.explanation.empty()) refusal.explanation.insert(0, fmt::format("{}: ", function));
    throw;
  }
} catch (const Failure& failure) {
  return failure.status;
} catch (...) {
  switch (runtime::number_exception()) {
    case raw::Status::invalid_handle:
      return description_.bad_handle;
    case raw::Status::invalid_value:
      return description_.bad_value;
    case raw::Status::out_of_memory:
      return description_.no_memory;
    case raw::Status::not_supported:
      return description_.not_supported;
    default:
      return description_.failed;
  }
}

void* Library::find_nvidias(const char* function) {
  const std::scoped_lock lock(state().mutex);
  std::optional<SharedLibrary>& library = state().nvidias;
  if (!library)
    library.emplace(cuda::find_toolkit_library(description_.name, description_.release));
  return (*library)[function].address;
}

Library::Binding Library::binding(std::uintptr_t handle) {
  const std::scoped_lock lock(state().mutex);
  const auto found = state().bindings.find(handle);
  return found == state().bindings.end() ? Binding{} : found->second;
}

void Library::bind(std::uintptr_t handle, Binding binding) {
  const std::scoped_lock lock(state().mutex);
  state().bindings[handle] = binding;
}

void Library::forget(std::uintptr_t handle) {
  const std::scoped_lock lock(state().mutex);
  state().bindings.erase(handle);
}

void Submission::enqueue(double nanoseconds, std::function<void(cpu::Team&)> work) const {
  auto call = std::make_shared<backend::LibraryCall>();
  call->name = function;
  call->run = std::move(work);
  call->nanoseconds = nanoseconds;
  stream.submit(raw::LibraryWork{&stream.device, {std::move(call)}});
}

void Submission::check_array(const char* name, const void* start, std::int64_t count,
                             size_t bytes_each) const try {
  size_t bytes = 0;
  require(count >= 0 && !__builtin_mul_overflow(count, bytes_each, &bytes));
  if (bytes != 0) raw::check_range(stream.device, start, bytes, /*is_on_device=*/false);
} catch (raw::Refusal& refusal) {
  refusal.explanation =
      fmt::format("{} needs {} elements at {}, and its allocation lacks them", name, count, start);
  throw;
}

void throw_fault(const char* function, const std::string& mistake) {
  throw backend::Numbered<DeviceError>(raw::Status::illegal_address,
                                       fmt::format("{}: {}", function, mistake));
}

}  // namespace lanewise::front
