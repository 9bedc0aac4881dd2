#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include "lanewise/signature.h"

namespace lanewise::core {

bool is_number(const Type& type);
bool is_floating(const Type& type);

// Stores a value as the number `type`, rounding to nearest if that is a floating-point type. False
// if it is out of range, or has a fraction that an integer cannot hold.
bool store_number(std::byte* to, const Type& type, std::int64_t value);
bool store_number(std::byte* to, const Type& type, std::uint64_t value);
bool store_number(std::byte* to, const Type& type, double value);

// The text of a stored number.
std::string format_number(const std::byte* from, const Type& type);

}  // namespace lanewise::core
