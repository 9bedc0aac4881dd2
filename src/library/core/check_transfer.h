#pragma once

#include <string_view>

#include "core/allocation.h"

namespace lanewise::core {

// Each throws a UsageError that says what is wrong.
void check_device(const DeviceState& expected, const DeviceState& found, std::string_view what);
void check_writable(const DeviceState& device, const AnyBuffer& buffer);
void check_fill(const DeviceState& device, const AnyBuffer& buffer);
void check_copy(const DeviceState& device, const AnyBuffer& to, const AnyBuffer& from);
// Refuses a graph's scratch buffer.
void check_has_memory(const AnyBuffer& buffer);

}  // namespace lanewise::core
