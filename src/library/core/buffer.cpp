#include "lanewise/buffer.h"

#include <fmt/format.h>

#include "core/check_usage.h"
#include "core/recorder.h"

namespace lanewise {
namespace {

void check_same_size(std::size_t buffer_bytes, std::size_t host_bytes) {
  if (buffer_bytes == host_bytes) return;
  throw UsageError(
      fmt::format("the buffer has {} bytes but the host's range has {}", buffer_bytes, host_bytes));
}

void wait_for_device(const AnyBuffer& buffer) {
  core::DeviceState& device = core::Access::allocation(buffer)->device;
  core::check_has_memory(buffer);
  core::Diversion::forbid(device, "read or write a buffer");
  device.reclaimer().synchronize();
}

}  // namespace

AnyBuffer core::Access::whole(const AnyBuffer& buffer) {
  return Access::buffer(buffer.allocation_, buffer.allocation_->base, buffer.allocation_->bytes);
}

Device AnyBuffer::device() const {
  if (!allocation_) throw UsageError("a default-constructed buffer has no device");
  return allocation_->device.handle();
}

void* AnyBuffer::address() const {
  if (allocation_ && allocation_->is_variable) allocation_->may_change_unseen = true;
  return address_;
}

void* AnyBuffer::share_address() const {
  core::check_has_memory(*this);
  return address();
}

AnyBuffer AnyBuffer::slice(std::size_t first) const {
  return slice(first, size() - std::min(first, size()));
}

AnyBuffer AnyBuffer::slice(std::size_t first, std::size_t count) const {
  if (first > size() || count > size() - first) {
    throw UsageError(fmt::format("a slice of {} elements from {} does not fit in a buffer of {}",
                                 count, first, size()));
  }
  if (count != size() && allocation_->array) throw UsageError("an array cannot be sliced");
  AnyBuffer part = *this;
  part.address_ += first * element_.size;
  part.bytes_ = count * element_.size;
  return part;
}

AnyBuffer AnyBuffer::reinterpret(ElementType element) const {
  if (element.size == 0 || bytes_ % element.size != 0) {
    throw UsageError(
        fmt::format("{} bytes are not a whole number of {}-byte elements", bytes_, element.size));
  }
  AnyBuffer retyped = *this;
  retyped.element_ = element;
  return retyped;
}

AnyBuffer AnyBuffer::read_only() const {
  AnyBuffer buffer = *this;
  buffer.read_only_ = true;
  return buffer;
}

void AnyBuffer::read_bytes(std::span<std::byte> to) const {
  check_same_size(bytes_, to.size());
  if (!allocation_) return;
  wait_for_device(*this);
  allocation_->device.copy_now(to.data(), address_, bytes_);
}

void AnyBuffer::write_bytes(std::span<const std::byte> from) const {
  if (read_only_) throw UsageError("cannot write to a read-only buffer");
  check_same_size(bytes_, from.size());
  if (!allocation_) return;
  wait_for_device(*this);
  allocation_->device.copy_now(address_, from.data(), bytes_);
  ++allocation_->host_writes;
}

}  // namespace lanewise
