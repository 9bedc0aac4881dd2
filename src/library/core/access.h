#pragma once

#include <cstdint>
#include <memory>
#include <utility>

#include "lanewise/buffer.h"

namespace lanewise::core {

// The one friend of the public handles: wraps and unwraps their state.
struct Access {
  template <class Handle, class State>
  static Handle wrap(State state) {
    return Handle(std::move(state));
  }
  static auto& state(const auto& handle) { return *handle.state_; }
  static const auto& shared_state(const auto& handle) { return handle.state_; }

  // Null for a default-constructed buffer.
  static Allocation* allocation(const AnyBuffer& buffer) { return buffer.allocation_.get(); }
  // Unlike AnyBuffer::address, for code that reports its own writes.
  static void* address(const AnyBuffer& buffer) { return buffer.address_; }

  // All of the allocation that a buffer lies in, as bytes.
  static AnyBuffer whole(const AnyBuffer& buffer);
  static AnyBuffer buffer(std::shared_ptr<Allocation> allocation, std::byte* address,
                          std::size_t bytes) {
    AnyBuffer buffer;
    buffer.allocation_ = std::move(allocation);
    buffer.address_ = address;
    buffer.bytes_ = bytes;
    return buffer;
  }
};

inline std::uintptr_t start_of(const AnyBuffer& buffer) {
  return reinterpret_cast<std::uintptr_t>(Access::address(buffer));
}
inline std::uintptr_t end_of(const AnyBuffer& buffer) {
  return start_of(buffer) + buffer.size_bytes();
}

}  // namespace lanewise::core
