#pragma once

// A whole program's arguments are bytes. Their types tell numbers from padding, and the address map
// tells which of them point to buffers.

#include <algorithm>
#include <string>

#include "core/address_words.h"
#include "core/device_state.h"

namespace lanewise::window {

// At most 8 bytes.
struct Scalar {
  enum class Kind : std::uint8_t { integer, floating, pointer };
  std::uint32_t place;
  std::uint8_t size;
  Kind kind;

  std::uint64_t in(const std::string& bytes) const {
    std::uint64_t value = 0;
    std::memcpy(&value, &bytes[place], size);
    return value;
  }
};

// The parts of a kernel's packed arguments, or of a variable.
struct Parts {
  explicit Parts(std::span<const Field> fields);

  std::vector<Scalar> scalars;  // in order, and none overlaps another
  std::vector<core::AddressWord> words;
};

// An address, and the allocation that it lies in.
struct Target {
  std::uint32_t place;
  Memory memory;
  std::byte* address;
  std::byte* base;
  std::size_t bytes;

  // Empty for a variable, and for memory that the device does not know.
  static std::optional<Target> find(core::DeviceState& device, std::uint32_t place,
                                    const void* address);
  bool operator==(const Target&) const = default;
};

struct Arguments {
  std::string bytes;
  std::vector<Target> targets;

  void find_targets(core::DeviceState& device, const Parts& parts);
  bool reach(Memory memory) const {
    return std::ranges::count(targets, memory, &Target::memory) > 0;
  }
};

}  // namespace lanewise::window
