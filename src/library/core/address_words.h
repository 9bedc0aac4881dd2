#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <vector>

#include "lanewise/signature.h"

namespace lanewise::core {

// A place in packed arguments that may hold an address or a texture's handle.
struct AddressWord {
  enum class Kind { pointer, texture, either };
  std::uint32_t place;
  Kind kind;
  bool may_write;

  std::uint64_t in(const std::byte* packed) const {
    std::uint64_t word = 0;
    std::memcpy(&word, packed + place, sizeof word);
    return word;
  }
  // No memory lies in the first 4 GiB, where most integers do.
  bool may_be_address(std::uint64_t word) const { return kind == Kind::pointer || word >> 32 != 0; }
};

std::vector<AddressWord> find_address_words(std::span<const Field> parameters);

}  // namespace lanewise::core
