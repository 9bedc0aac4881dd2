#include "ranks/staging.h"

#include "core/check_usage.h"
#include "core/recorder.h"

namespace lanewise::ranks {
namespace {

using core::Access;

std::span<std::byte> bytes_of(const AnyBuffer& buffer) {
  return {static_cast<std::byte*>(buffer.address()), buffer.size_bytes()};
}

}  // namespace

Staging::Staging(const Stream& stream) : stream_(stream) {
  core::Diversion::forbid(Access::state(stream), "communicate with other ranks");
}

std::span<std::byte> Staging::add(const AnyBuffer& buffer, Use use) {
  if (buffer.empty()) return {};
  core::DeviceState& device = Access::state(stream_).device;
  core::check_device(device, Access::allocation(buffer)->device, "buffer");
  core::check_has_memory(buffer);
  if (use != Use::read) core::check_writable(device, buffer);
  if (device.properties().kind == DeviceKind::cpu) return bytes_of(buffer);

  const AnyBuffer pinned = device.allocate(buffer.size_bytes(), Memory::pinned);
  if (use != Use::write) stream_.copy(pinned, buffer);
  copies_.push_back({buffer, pinned, use});
  return bytes_of(pinned);
}

void Staging::end() const {
  for (const Copy& copy : copies_) {
    if (copy.use != Use::read) stream_.copy(copy.buffer, copy.pinned);
  }
}

}  // namespace lanewise::ranks
