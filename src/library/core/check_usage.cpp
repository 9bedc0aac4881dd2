#include "core/check_usage.h"

#include <fmt/format.h>

#include "core/loaded_variant.h"

namespace lanewise::core {
namespace {

void check_extent(const Signature& kernel, const char* what, Dim3 extent, Dim3 limit) {
  const auto fits = [](std::int64_t size, std::int64_t most) { return size >= 1 && size <= most; };
  if (fits(extent.x, limit.x) && fits(extent.y, limit.y) && fits(extent.z, limit.z)) return;
  throw UsageError(
      fmt::format("kernel '{}': the {} is {} x {} x {}, but must be from 1 x 1 x 1 to {} x {} x {}",
                  kernel.name, what, extent.x, extent.y, extent.z, limit.x, limit.y, limit.z));
}

void check_threads(const Signature& kernel, Dim3 block, int limit, const char* whose) {
  if (limit == 0 || block.volume() <= limit) return;
  throw UsageError(fmt::format("kernel '{}': a block of {} threads exceeds the {} that {}",
                               kernel.name, block.volume(), limit, whose));
}

}  // namespace

void check_shape(const DeviceProperties& device, const protocol::KernelInfo& info,
                 const LaunchConfig& config) {
  const Signature& kernel = info.signature;
  if (config.cooperative && info.family) {
    throw UsageError(fmt::format(
        "kernel '{}' calls the device runtime, so its launch cannot be cooperative", kernel.name));
  }
  if (kernel.argument_bytes > max_argument_bytes) {
    throw UsageError(fmt::format("kernel '{}' has {} bytes of parameters; the limit is {}",
                                 kernel.name, kernel.argument_bytes, max_argument_bytes));
  }
  check_extent(kernel, "grid", config.grid, device.max_grid);
  check_extent(kernel, "block", config.block, device.max_block);
  check_threads(kernel, config.block, device.max_threads_per_block, "the device allows");
  check_threads(kernel, config.block, kernel.max_threads_per_block, "its __launch_bounds__ allow");
}

void check_shared_memory(const DeviceProperties& device, const backend::Code& code,
                         const LaunchConfig& config) {
  check_shared_memory(device, code.name, code.info.static_shared_bytes, config);
}

void check_shared_memory(const DeviceProperties& device, const std::string& kernel,
                         std::size_t static_bytes, const LaunchConfig& config) {
  if (config.shared_bytes >= 0 && static_bytes + config.shared_bytes <= device.max_shared_bytes) {
    return;
  }
  throw UsageError(fmt::format(
      "kernel '{}': {} bytes of dynamic and {} of static shared memory do not fit in the {} that "
      "the device gives a block",
      kernel, config.shared_bytes, static_bytes, device.max_shared_bytes));
}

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
