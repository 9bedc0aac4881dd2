#include "lanewise/kernel.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <vector>

#include "plan/describe.h"
#include "runtime/check_shape.h"
#include "runtime/kernel_state.h"
#include "runtime/pack_arguments.h"

namespace lanewise {
namespace {

using runtime::Access;
using runtime::KernelState;
using runtime::LoadedVariant;

struct alignas(64) CacheLine {
  std::array<std::byte, 64> bytes;
};

// A launch's packed arguments and the code that they select, on the stack.
class Binding {
 public:
  Binding(KernelState& kernel, const LaunchConfig& config, Kernel::Arguments arguments) {
    const Signature& signature = kernel.signature();
    const runtime::DeviceState& device = kernel.device();
    if (signature.argument_bytes > packed_.size()) {
      throw UsageError(fmt::format("kernel '{}' has {} bytes of parameters; the limit is {}",
                                   signature.name, signature.argument_bytes, packed_.size()));
    }
    runtime::check_shape(device.properties(), signature, config);
    runtime::Reach reach;
    runtime::pack_arguments(device, signature, arguments, packed_.data(), reach);
    variant_ = &kernel.variant(reach.facts(config.block));
    runtime::check_shared_memory(device.properties(), variant_->code(), config);
    arguments_ = variant_->complete(packed_.data());
  }

  LoadedVariant& variant() const { return *variant_; }
  std::span<const std::byte> arguments() const { return arguments_; }

 private:
  LoadedVariant* variant_;
  std::span<const std::byte> arguments_;
  alignas(CacheLine) std::array<std::byte, runtime::max_argument_bytes> packed_;
};

runtime::StreamState& stream_for(const KernelState& kernel, const Stream& stream) {
  runtime::StreamState& state = Access::state(stream);
  if (&state.device == &kernel.device()) return state;
  throw UsageError(fmt::format("kernel '{}' is on {} but the stream is on {}",
                               kernel.signature().name, kernel.device().id(), state.device.id()));
}

}  // namespace

struct runtime::BoundLaunch {
  std::shared_ptr<KernelState> kernel;
  LoadedVariant& variant;
  LaunchConfig config;
  std::vector<Argument> arguments;  // held for their buffers
  std::vector<CacheLine> packed;
  std::size_t packed_bytes;
};

void Launch::run() const { run(state_->kernel->device().default_stream()); }

void Launch::run(const Stream& stream) const {
  const auto packed = std::as_bytes(std::span(state_->packed)).first(state_->packed_bytes);
  state_->variant.submit(stream_for(*state_->kernel, stream), state_->config, packed);
}

const CodeInfo& Launch::code() const { return state_->variant.code().info; }

ExecutionPlan Launch::plan() const {
  return runtime::describe_plan(*state_->kernel, state_->variant, state_->config);
}

Kernel Kernel::with(const PlanChoices& choices) const {
  return Kernel(std::shared_ptr<KernelState>(state_, &state_->with(choices)));
}

Device Kernel::device() const { return state_->device().handle(); }

const Signature& Kernel::signature() const { return state_->signature(); }

void Kernel::launch(const LaunchConfig& config, Arguments arguments) const {
  launch(state_->device().default_stream(), config, arguments);
}

void Kernel::launch(const Stream& stream, const LaunchConfig& config, Arguments arguments) const {
  runtime::StreamState& target = stream_for(*state_, stream);
  const Binding binding(*state_, config, arguments);
  binding.variant().submit(target, config, binding.arguments());
}

Launch Kernel::prepare(const LaunchConfig& config, Arguments arguments) const {
  const Binding binding(*state_, config, arguments);
  const std::size_t bytes = binding.arguments().size();
  std::vector<CacheLine> packed(bytes / sizeof(CacheLine) + 1);
  std::ranges::copy(binding.arguments(), std::as_writable_bytes(std::span(packed)).begin());
  return Access::wrap<Launch>(std::make_shared<runtime::BoundLaunch>(
      state_, binding.variant(), config, std::vector(arguments.begin(), arguments.end()),
      std::move(packed), bytes));
}

const CodeInfo& Kernel::compile(Dim3 block) const {
  runtime::check_shape(state_->device().properties(), signature(), {.block = block});
  return state_->variant(runtime::Reach().facts(block)).code().info;
}

}  // namespace lanewise
