#pragma once

// What checked kernels have from `malloc`. It outlasts their launches.

#include <cstddef>
#include <optional>

#include "backend/address_map.h"

namespace lanewise::cpu::check::device_heap {

using Range = backend::AddressMap::Range;

void* allocate(std::size_t bytes);
// Empty if `allocate` did not return this address, or it has been released.
std::optional<Range> release(void* address);
// The last allocation that starts at or before an address.
std::optional<Range> find(std::uintptr_t address);

}  // namespace lanewise::cpu::check::device_heap
