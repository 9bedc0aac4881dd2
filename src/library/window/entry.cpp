#include "window/entry.h"

#include "core/loaded_variant.h"
#include "core/submit.h"

namespace lanewise::window {
namespace {

constexpr std::size_t most_argument_bytes = 4096;

bool can_fuse(const core::KernelState& kernel, const Parts& parts) {
  return !kernel.parsed().is_checked && !kernel.parsed().is_stepped && !kernel.info().family &&
         !kernel.info().code.bitcode.empty() &&
         kernel.signature().argument_bytes <= most_argument_bytes &&
         std::ranges::count(parts.words, core::AddressWord::Kind::texture,
                            &core::AddressWord::kind) == 0;
}

}  // namespace

KernelOutline::KernelOutline(std::shared_ptr<core::KernelState> state)
    : kernel(std::move(state)),
      parts(kernel->signature().parameters),
      can_fuse(window::can_fuse(*kernel, parts)),
      has_managed_variables(
          std::ranges::any_of(kernel->parsed().variables, &protocol::VariableInfo::is_managed)) {}

bool Entry::describe(core::DeviceState& device, const Launch& launch, const std::byte* packed) {
  const auto& [outline, variant, config] = launch;
  if (!outline->can_fuse || config.cooperative) return false;
  work = launch;
  arguments.bytes.assign(reinterpret_cast<const char*>(packed),
                         outline->kernel->signature().argument_bytes);
  arguments.find_targets(device, outline->parts);
  // The host may be polling for what this stores, and then counts on all earlier work being done.
  const bool is_seen_by_host =
      arguments.reach(Memory::managed) ||
      (outline->has_managed_variables && !variant->code().variables.empty());
  if (arguments.reach(Memory::pinned) ||
      (is_seen_by_host && (config.grid.volume() == 1 || outline->kernel->info().code.may_signal)))
    return false;
  const auto pair = [](std::int64_t high, std::int64_t low) {
    return std::uint64_t(high) << 32 | low;
  };
  make_key({reinterpret_cast<std::uintptr_t>(outline), pair(config.grid.x, config.grid.y),
            pair(config.grid.z, config.block.x), pair(config.block.y, config.block.z),
            std::uint64_t(config.shared_bytes)});
  return true;
}

bool Entry::describe(core::DeviceState& device, const backend::CopyCommand& copy) {
  work = copy;
  return copy.bytes == copy.total_bytes() &&
         describe_transfer(device, {copy.to, copy.from}, {copy.bytes});
}

bool Entry::describe(core::DeviceState& device, const backend::FillCommand& fill) {
  work = fill;
  return (fill.count == 1 || fill.stride == fill.width * fill.word_bytes) &&
         describe_transfer(device, {fill.to}, {fill.total_bytes(), fill.word, fill.word_bytes});
}

bool Entry::describe_transfer(core::DeviceState& device, std::initializer_list<const void*> sides,
                              std::initializer_list<std::uint64_t> shape) {
  arguments.bytes.clear();
  arguments.targets.clear();
  for (const void* side : sides) {
    const std::optional<Target> target = Target::find(device, 0, side);
    if (!target || target->memory != Memory::device || *shape.begin() == 0 ||
        *shape.begin() > target->bytes - (target->address - target->base))
      return false;
    arguments.targets.push_back(*target);
  }
  make_key(shape);
  return true;
}

void Entry::make_key(std::initializer_list<std::uint64_t> shape) {
  key = 1;
  for (const std::uint64_t word : shape) key = mix(key, word);
  for (const Target& target : arguments.targets)
    key = mix(mix(key, reinterpret_cast<std::uintptr_t>(target.address)),
              target.bytes << 12 ^ target.place);
}

void Entry::submit(core::StreamState& stream) const {
  if (const auto* copy = std::get_if<backend::CopyCommand>(&work))
    return observe::transfer(stream, *copy);
  if (const auto* fill = std::get_if<backend::FillCommand>(&work))
    return observe::transfer(stream, *fill);
  const auto& [outline, variant, config] = std::get<Launch>(work);
  alignas(64) std::array<std::byte, core::max_argument_bytes> packed;
  std::memcpy(packed.data(), arguments.bytes.data(), arguments.bytes.size());
  variant->submit(stream, config, variant->complete(packed.data()));
}

}  // namespace lanewise::window
