#include "runtime/call.h"

#include <fmt/format.h>

#include <utility>

#include "cpu/audit/errors.h"
#include "cpu/audit/reports.h"
#include "support/settings.h"

namespace lanewise::runtime {
namespace {

thread_local cudaError_t threads_error = cudaSuccess;
thread_local raw::Device* threads_device = nullptr;

void explain(std::string_view text) {
  if (text.empty()) return;
  std::fputs(fmt::format("lanewise: {}{}", text, text.ends_with('\n') ? "" : "\n").c_str(), stderr);
}

cudaError_t as_read(cudaError_t error) {
  if (error != cudaSuccess && cpu::audit::is_on()) cpu::audit::note_error_read();
  return error;
}

}  // namespace

Status number_exception() noexcept try { throw; } catch (const raw::Refusal& refusal) {
  explain(refusal.explanation);
  return refusal.status;
} catch (const backend::HasStatus& numbered) {
  const auto* error = dynamic_cast<const DeviceError*>(&numbered);
  return error && is_fault(numbered.status) && threads_device ? threads_device->note_fault(*error)
                                                              : numbered.status;
} catch (const std::bad_alloc&) {
  return Status::out_of_memory;
} catch (const UsageError& error) {
  explain(error.what());
  return Status::invalid_value;
} catch (const CompileError& error) {
  explain(error.what());
  return Status::invalid_image;
} catch (const std::exception& error) {
  explain(error.what());
  return static_cast<Status>(cudaErrorUnknown);
}

// A program that only lists devices stays silent, since CMake parses the output of one.
void choose_device(raw::Device* device) {
  static std::atomic<bool> has_told = false;
  threads_device = device;
  if (!device) return;
  if (device->services) {
    device->services->make_current();
  } else if (!has_told.exchange(true) && setting("LANEWISE_DEVICE").empty()) {
    explain("no GPU, so kernels run on the CPU (LANEWISE_DEVICE=cpu hides this)");
  }
}

raw::Device* device_if_chosen() { return threads_device; }

cudaError_t& last_error() noexcept { return threads_error; }

cudaError_t note_exception() noexcept {
  const auto error = static_cast<cudaError_t>(number_exception());
  if (error != cudaErrorNotReady) threads_error = error;
  return error;
}

raw::Device& chosen_device() {
  if (!threads_device) [[unlikely]]
    choose_device(&raw::Device::at(0));
  return *threads_device;
}

raw::Device& current_device() {
  raw::Device& device = chosen_device();
  device.check();
  return device;
}

}  // namespace lanewise::runtime

using namespace lanewise;
using namespace lanewise::runtime;

const char* cudaGetErrorName(cudaError_t error) {
  return __lanewise::describe<true>(as_read(error));
}

const char* cudaGetErrorString(cudaError_t error) {
  return __lanewise::describe<false>(as_read(error));
}

// Our compiler calls this with each result of the runtime that the program ignores.
extern "C" LANEWISE_API void __lanewise_drop_error(
    cudaError_t error) {  // NOLINT(bugprone-reserved-identifier, readability-identifier-naming)
  if (error != cudaSuccess && error == threads_error && cpu::audit::is_on())
    cpu::audit::note_dropped_error(__lanewise::describe<true>(error));
}

cudaError_t cudaPeekAtLastError() {
  const bool may_be_sticky = threads_error == cudaSuccess && threads_device;
  return as_read(may_be_sticky ? static_cast<cudaError_t>(threads_device->fault()) : threads_error);
}

cudaError_t cudaGetLastError() {
  const cudaError_t error = cudaPeekAtLastError();
  threads_error = cudaSuccess;
  return error;
}

cudaError_t cudaSetDevice(int device) {
  return call([&] { choose_device(&raw::Device::at(device)); });
}
