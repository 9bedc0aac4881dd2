#include "lanewise/kernel.h"

#include <fmt/format.h>

#include <array>

#include "core/bound_launch.h"
#include "core/check_usage.h"
#include "core/kernel_state.h"
#include "core/recorder.h"
#include "core/submit.h"
#include "support/aligned_bytes.h"

namespace lanewise {
namespace {

using core::Access;
using core::KernelState;
using core::LoadedVariant;

// A launch's packed arguments and the code that they select, on the stack.
class Binding {
 public:
  Binding(KernelState& kernel, const LaunchConfig& config, Kernel::Arguments arguments,
          core::References* references = nullptr) try {
    const Signature& signature = kernel.signature();
    const core::DeviceState& device = kernel.device();
    core::check_shape(device.properties(), kernel.info(), config);
    core::Reach reach;
    core::pack_arguments(device, signature, arguments, packed_.data(), reach, references);
    variant_ = &kernel.variant(reach.facts(config.block), config.grid);
    core::check_shared_memory(device.properties(), variant_->code(), config);
    arguments_ = variant_->complete(packed_.data());
  } catch (const Error&) {
    if (references) throw;  // it is only being prepared
    observe::count_refusal(kernel.device(),
                           {observe::Kind::launch, kernel.signature().name, config});
  }

  LoadedVariant& variant() const { return *variant_; }
  std::span<const std::byte> arguments() const { return arguments_; }

 private:
  LoadedVariant* variant_;
  std::span<const std::byte> arguments_;
  alignas(64) std::array<std::byte, core::max_argument_bytes> packed_;
};

core::StreamState& stream_for(const KernelState& kernel, const Stream& stream) {
  core::StreamState& state = Access::state(stream);
  if (&state.device == &kernel.device()) return state;
  throw UsageError(fmt::format("kernel '{}' is on {} but the stream is on {}",
                               kernel.signature().name, kernel.device().id(), state.device.id()));
}

}  // namespace

void Launch::run() const { run(state_->kernel->device().default_stream()); }

void Launch::run(const Stream& stream) const {
  core::StreamState& target = stream_for(*state_->kernel, stream);
  if (auto* recorder = core::Diversion::recorder_for(target)) {
    return recorder->add_launch(Access::wrap<Kernel>(state_->kernel), state_->config,
                                state_->packed.span(), state_->references);
  }
  core::KernelState& kernel = *state_->kernel;
  if (state_->definition != &kernel.definition()) {
    return Launch(state_->with(kernel.variant(state_->variant.origin().facts, state_->config.grid)))
        .run(stream);
  }
  state_->variant.submit(target, state_->config, state_->packed.span());
  if (target.queue->is_captured()) target.queue->keep_for_capture(state_);
}

const CodeInfo& Launch::code() const { return state_->variant.code().info; }

Kernel Kernel::with(const PlanChoices& choices) const {
  return Kernel(std::shared_ptr<KernelState>(state_, &state_->with(choices)));
}

Device Kernel::device() const { return state_->device().handle(); }

const Signature& Kernel::signature() const { return state_->signature(); }

void Kernel::launch(const LaunchConfig& config, Arguments arguments) const {
  launch(state_->device().default_stream(), config, arguments);
}

void Kernel::launch(const Stream& stream, const LaunchConfig& config, Arguments arguments) const {
  core::StreamState& target = stream_for(*state_, stream);
  if (auto* recorder = core::Diversion::recorder_for(target)) {
    return core::record_launch(*recorder, *this, config, arguments);
  }
  // Preparing makes buffers of borrowed memory, which tells the checker its bounds. It also gives
  // a CUDA graph something to keep.
  if (state_->parsed().is_checked || target.queue->is_captured())
    return prepare(config, arguments).run(stream);
  const Binding binding(*state_, config, arguments);
  binding.variant().submit(target, config, binding.arguments());
}

Launch Kernel::prepare(const LaunchConfig& config, Arguments arguments) const {
  core::References references;
  const Binding binding(*state_, config, arguments, &references);
  for (const auto& pointer : references.pointers) core::check_has_memory(pointer.buffer);
  return Access::wrap<Launch>(std::make_shared<core::BoundLaunch>(
      state_, binding.variant(), config, std::move(references), AlignedBytes(binding.arguments())));
}

const CodeInfo& Kernel::compile(Dim3 block) const {
  core::check_shape(state_->device().properties(), state_->info(), {.block = block});
  return state_->prepare_for_any_grid(core::Reach().facts(block)).code().info;
}

}  // namespace lanewise
