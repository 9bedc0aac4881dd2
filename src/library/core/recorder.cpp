#include "core/recorder.h"

#include <fmt/format.h>

#include <utility>

#include "core/check_usage.h"
#include "core/kernel_state.h"

namespace lanewise::core {

void record_launch(Recorder& recorder, const Kernel& kernel, const LaunchConfig& config,
                   Kernel::Arguments arguments) {
  const DeviceState& device = Access::state(kernel).device();
  const Signature& signature = kernel.signature();
  check_shape(device.properties(), Access::state(kernel).info(), config);
  check_shared_memory(device.properties(), signature.name, 0, config);
  std::vector<std::byte> packed(signature.argument_bytes + 1);
  Reach reach;
  References references;
  pack_arguments(device, signature, arguments, packed.data(), reach, &references);
  recorder.add_launch(kernel, config, packed, references);
}

Diversion::Diversion(const StreamState& stream, Recorder& recorder)
    : stream_(stream), recorder_(recorder), outer_(std::exchange(innermost, this)) {}

void Diversion::forbid(const StreamState& stream, const char* action) {
  if (!recorder_for(stream)) return;
  throw UsageError(fmt::format(
      "cannot {} while a stream is recorded into a graph, since its work has not run", action));
}

void Diversion::forbid(const DeviceState& device, const char* action) {
  for (const Diversion* diversion = innermost; diversion; diversion = diversion->outer_) {
    if (&diversion->stream_.device == &device) forbid(diversion->stream_, action);
  }
}

}  // namespace lanewise::core
