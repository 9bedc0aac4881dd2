#include "core/check_transfer.h"

#include <fmt/format.h>

namespace lanewise::core {

void check_device(const DeviceState& expected, const DeviceState& found, std::string_view what) {
  if (&expected == &found) return;
  throw UsageError(fmt::format("the {} belongs to {}, not {}", what, found.id(), expected.id()));
}

void check_writable(const DeviceState& device, const AnyBuffer& buffer) {
  if (buffer.empty()) return;
  if (buffer.is_read_only()) throw UsageError("cannot write to a read-only buffer");
  check_device(device, Access::allocation(buffer)->device, "destination");
}

void check_copy(const DeviceState& device, const AnyBuffer& to, const AnyBuffer& from) {
  if (to.size_bytes() != from.size_bytes()) {
    throw UsageError(fmt::format("cannot copy {} bytes into a buffer of {} bytes",
                                 from.size_bytes(), to.size_bytes()));
  }
  if (to.empty()) return;
  check_writable(device, to);
  check_device(device, Access::allocation(from)->device, "source");
  const auto& to_array = Access::allocation(to)->array;
  const auto& from_array = Access::allocation(from)->array;
  if (to_array && from_array && *to_array != *from_array) {
    throw UsageError("a copy between two arrays needs them to have one shape and type");
  }
  if (start_of(to) < end_of(from) && start_of(from) < end_of(to)) {
    throw UsageError("the source and the destination of a copy overlap");
  }
}

void check_fill(const DeviceState& device, const AnyBuffer& buffer) {
  check_writable(device, buffer);
  if (buffer.empty() || !Access::allocation(buffer)->array) return;
  throw UsageError("an array cannot be filled; copy a buffer into it");
}

void check_has_memory(const AnyBuffer& buffer) {
  const Allocation* allocation = Access::allocation(buffer);
  if (!allocation || !allocation->is_placeholder) return;
  throw UsageError("a graph's scratch buffer can be used only by that graph's nodes");
}

}  // namespace lanewise::core
