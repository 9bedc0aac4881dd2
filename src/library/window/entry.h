#pragma once

#include <variant>

#include "core/kernel_state.h"
#include "window/arguments.h"

namespace lanewise::window {

// What the window needs to know of a kernel. It keeps the kernel's program alive.
struct KernelOutline : std::enable_shared_from_this<KernelOutline> {
  explicit KernelOutline(std::shared_ptr<core::KernelState> kernel);

  const std::shared_ptr<core::KernelState> kernel;
  const Parts parts;
  const bool can_fuse;
  const bool has_managed_variables;
};

// Equal for work that is the same but for its numbers, and all but always different otherwise.
using Key = std::uint64_t;

// A launch, a copy or a fill that may be held back and fused.
struct Entry {
  struct Launch {
    const KernelOutline* outline;
    core::LoadedVariant* variant;
    LaunchConfig config;
    bool operator==(const Launch& other) const {
      return outline == other.outline && config == other.config;
    }
  };

  std::variant<Launch, backend::CopyCommand, backend::FillCommand> work;
  Arguments arguments;  // of a copy or a fill, only the targets
  Key key = 0;

  // These reuse its memory, and are false for work that must go to the device as it is.
  bool describe(core::DeviceState& device, const Launch& launch, const std::byte* packed);
  bool describe(core::DeviceState& device, const backend::CopyCommand& copy);
  bool describe(core::DeviceState& device, const backend::FillCommand& fill);

  // By itself, unfused.
  void submit(core::StreamState& stream) const;

 private:
  bool describe_transfer(core::DeviceState& device, std::initializer_list<const void*> sides,
                         std::initializer_list<std::uint64_t> shape);
  void make_key(std::initializer_list<std::uint64_t> shape);
};

inline Key mix(Key key, std::uint64_t word) {
  key = (key ^ word) * 0x9e3779b97f4a7c15;
  return key ^ key >> 32;
}

}  // namespace lanewise::window
