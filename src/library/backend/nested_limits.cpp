#include "backend/nested_limits.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <bit>

#include "lanewise/error.h"
#include "support/aligned_bytes.h"
#include "support/settings.h"

namespace lanewise::nested {
namespace {

constexpr const char* capacity_setting = "LANEWISE_NESTED_CAPACITY";
constexpr const char* depth_setting = "LANEWISE_NESTED_DEPTH";

std::uint32_t read_limit(const char* name, std::uint32_t fallback) {
  constexpr std::uint64_t most = 1 << 30;
  const auto limit = number_setting<std::uint64_t>(name, fallback);
  if (limit >= 1 && limit <= most) return limit;
  throw UsageError(fmt::format("{} is {}; use a number from 1 to {}", name, limit, most));
}

std::string reason_for(const Failure& failure, const Limits& limits) {
  const Request& request = failure.request;
  switch (failure.status) {
    case Status::full:
      return fmt::format("{} launches, streams and events were already pending. Raise {}",
                         limits.capacity, capacity_setting);
    case Status::too_deep:
      return fmt::format("it would be nested over {} deep. Raise {}", limits.max_depth,
                         depth_setting);
    case Status::invalid_handle:
      return "the stream or event was not created by the calling grid, was destroyed, or cannot "
             "be used in that call";
    default:
      return fmt::format(
          "its configuration is invalid: a grid of {}, a block of {} and {} bytes of dynamic "
          "shared memory. No extent may be 0, a grid may be up to 2147483647 x 65535 x 65535, and "
          "a block may have {} threads, 64 along z, and {} bytes",
          fmt::join(request.grid, " x "), fmt::join(request.block, " x "), request.shared_bytes,
          request.max_threads, failure.max_shared_bytes);
  }
}

}  // namespace

Limits Limits::from_environment() {
  const Limits defaults;
  return {read_limit(capacity_setting, defaults.capacity),
          read_limit(depth_setting, defaults.max_depth)};
}

Layout::Layout(const Limits& limits, std::size_t argument_bytes)
    : limits_(limits),
      record_bytes_(align_up(sizeof(Record) + argument_bytes, 32)),
      ring_slots_(std::bit_ceil(limits.capacity + slots_for_teams)) {}

Storage Layout::place_at(void* address) const {
  auto* control = static_cast<Control*>(address);
  auto* rings = reinterpret_cast<std::uint64_t*>(control + 1);
  return {control,
          rings,
          rings + ring_slots_,
          static_cast<char*>(address) + records_offset(),
          static_cast<std::uint32_t>(ring_slots_ - 1),
          static_cast<std::uint32_t>(record_bytes_),
          limits_.capacity,
          limits_.max_depth,
          max_child_shared_bytes};
}

void Layout::fail_to_allocate(const std::string& kernel) const {
  throw DeviceError(
      fmt::format("kernel '{}': there is no room for the {} MiB of its children's queue. Lower {}",
                  kernel, bytes() >> 20, capacity_setting));
}

std::string describe(const Failure& failure, const Limits& limits, const std::string& kernel,
                     const std::function<std::string(std::uint32_t id)>& name_of_child) {
  const std::string call =
      failure.request.kernel == 0
          ? "a call on a stream or an event"
          : fmt::format("a nested launch of '{}'", name_of_child(failure.request.kernel));
  return fmt::format("kernel '{}' is incomplete: {} failed, because {}", kernel, call,
                     reason_for(failure, limits));
}

}  // namespace lanewise::nested
