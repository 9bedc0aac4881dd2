#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <utility>

#include "core/access.h"
#include "core/device_state.h"
#include "core/known_value.h"

namespace lanewise::core {

struct KeptTexture {
  void* address;
  backend::TextureDescription description;
  std::shared_ptr<backend::TextureObject> object;
};

// The memory behind a buffer and all its slices.
class Allocation {
 public:
  // A buffer over the whole range. `owner` keeps the memory valid. With `memory`, the range is no
  // mere view, and raw pointers into it find it.
  static AnyBuffer adopt(DeviceState& device, void* address, std::size_t bytes,
                         std::shared_ptr<const void> owner, std::optional<Memory> memory = {}) {
    auto* base = static_cast<std::byte*>(address);
    return Access::buffer(
        std::make_shared<Allocation>(device, base, bytes, std::move(owner), memory), base, bytes);
  }

  Allocation(DeviceState& device, std::byte* base, std::size_t bytes,
             std::shared_ptr<const void> owner, std::optional<Memory> memory)
      : device(device),
        base(base),
        bytes(bytes),
        memory(memory),
        known(device.backend().addresses(), base, bytes, memory ? this : nullptr),
        owner_(std::move(owner)) {}
  ~Allocation() {
    for (auto& texture : textures) device.reclaimer().retire(std::move(texture.object));
    if (owner_) device.reclaimer().retire(std::move(owner_), bytes);
  }

  DeviceState& device;
  std::byte* const base;
  const std::size_t bytes;
  const std::optional<Memory> memory;
  backend::AddressMap::Entry known;

  // In a whole program: the device that it was allocated on, and the flags that were given.
  int ordinal = 0;
  unsigned flags = 0;

  // A graph's scratch buffer, whose addresses lead to no memory.
  bool is_placeholder = false;
  // See Argument::Borrowed.
  bool is_part = false;
  // The views whose handles were given out, which may be stored anywhere.
  std::vector<KeptTexture> textures;

  // Set for a TextureArray, which kernels reach only through textures and surfaces.
  std::unique_ptr<const backend::TexelLayout> array;

  // The rest is for a program's variable, which kernels reach by name and may hold a copy of.
  bool is_variable = false;
  std::atomic<std::uint32_t> host_writes = 0;
  std::atomic<bool> may_change_unseen = false;
  std::unique_ptr<KnownValue> value;

 private:
  std::shared_ptr<const void> owner_;
};

}  // namespace lanewise::core
