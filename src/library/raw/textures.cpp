#include "raw/textures.h"

#include "core/reach.h"
#include "core/texture_state.h"
#include "raw/memory.h"
#include "window/watchdog.h"

namespace lanewise::raw {
namespace {

using core::Access;

struct Held {
  AnyTexture texture;
  std::any description;
};

// Each GPU numbers its handles by itself.
struct Holdings {
  std::mutex mutex;
  std::map<std::pair<const void*, std::uint64_t>, Held> textures;
};

Holdings& holdings() {
  static auto& instance = *new Holdings;
  return instance;
}

}  // namespace

std::uint64_t hand_out(const Device& device, const AnyTexture& texture, std::any description) {
  const std::uint64_t handle = Access::state(texture).handle();
  const std::scoped_lock lock(holdings().mutex);
  holdings().textures.try_emplace({device.services, handle}, Held{texture, std::move(description)});
  return handle;
}

std::any describe_texture(const Device& device, std::uint64_t handle) {
  const std::scoped_lock lock(holdings().mutex);
  const auto held = holdings().textures.find({device.services, handle});
  require(held != holdings().textures.end());
  return held->second.description;
}

void take_back_texture(const Device& device, std::uint64_t handle) {
  window::release_all();
  std::unique_lock lock(holdings().mutex);
  const auto held = holdings().textures.extract({device.services, handle});
  lock.unlock();
  require(!held.empty());
}

AnyBuffer view(const Device& device, const void* address, std::size_t bytes) {
  check_range(device, address, bytes, /*is_on_device=*/true);
  const std::optional<Place> place = locate(address);
  if (!place) return device.handle.view_bytes(const_cast<void*>(address), bytes);
  return device.handle.view_bytes(place->start, place->bytes)
      .slice(static_cast<const std::byte*>(address) - place->start, bytes);
}

void add_texture(core::Reach& reach, const Device& device, std::uint32_t place,
                 std::uint64_t handle) {
  const std::scoped_lock lock(holdings().mutex);
  const auto held = holdings().textures.find({device.services, handle});
  if (held == holdings().textures.end()) return reach.add_unknown();
  const core::TextureState& texture = Access::state(held->second.texture);
  reach.add_texture(*Access::allocation(texture.memory()), {place, texture.format()});
}

}  // namespace lanewise::raw
