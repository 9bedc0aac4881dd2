#include "cpu/check/bounds.h"

#include <fmt/format.h>

#include "cpu/check/device_heap.h"

namespace lanewise::cpu::check {
namespace {

using Kind = protocol::CheckObject::Kind;

// An address below this comes from a null pointer.
constexpr std::uintptr_t first_address = 4096;

Region region_of(Space space, std::span<const std::byte> bytes, const std::string* description) {
  const auto begin = reinterpret_cast<std::uintptr_t>(bytes.data());
  return {space, begin, begin + bytes.size(), description};
}

}  // namespace

Bounds::Bounds(const CpuCode& code, const LaunchConfig& config, const std::byte* arguments,
               LaunchMemory& memory, const Workspace& workspace, Findings& findings)
    : code_(code),
      dynamic_shared_bytes_(config.shared_bytes),
      arguments_(arguments, code.checks->signature.argument_bytes),
      memory_(memory),
      workspace_(workspace),
      findings_(findings),
      last_buffer_(code.checks->tables.sites.size()) {}

Region Bounds::check(const Request& request, const std::byte* scratch) {
  const auto& [actor, address, bytes, origin, object] = request;
  std::optional<Region> region = object != 0 ? object_at(request) : find(origin, request, scratch);
  // A pointer in memory may lie outside its buffer, as where indices start at 1.
  if (!region && origin >= first_address) region = find(address, request, scratch);
  if (!region && origin >= first_address && memory_.has_raw_address()) {
    region = Region{Space::global, 0, UINTPTR_MAX};
  }
  if (!region) {
    stop(Bug::out_of_bounds, request,
         origin < first_address ? fmt::format("offset {} from a null pointer", address)
                                : fmt::format("address {:#x}, which is in no buffer", address));
  }
  if (!region->holds(address, bytes)) {
    stop(Bug::out_of_bounds, request, region->place_of(address, bytes));
  }
  if (const unsigned alignment = findings_.site(actor).alignment; address & (alignment - 1)) {
    stop(Bug::misaligned, request,
         fmt::format("{}\n  the address must be a multiple of {}", region->place_of(address, bytes),
                     alignment));
  }
  return *region;
}

Region Bounds::object_at(const Request& request) const {
  const auto& [kind, description, bytes] = code_.checks->tables.objects[request.object];
  Region region{Space::shared, request.origin, request.origin + bytes, &description};
  if (kind == Kind::dynamic_shared) region.end += dynamic_shared_bytes_;
  if (kind == Kind::variable) region.space = Space::global;
  if (kind == Kind::constant) region.space = Space::constant;
  if (kind == Kind::local) region.space = Space::local;
  return region;
}

std::optional<Region> Bounds::find(std::uintptr_t origin, const Request& request,
                                   const std::byte* scratch) {
  Region& last = last_buffer_[request.actor.site];
  if (last.holds(origin, 1) && last.holds(request.address, request.bytes)) return last;

  static const std::string shared = "the block's shared memory", local = "the thread's stack",
                           constants = "the kernel's constants", parameters = "the parameters",
                           allocated = "an allocation of malloc or new";
  for (const Region& region : {
           region_of(Space::shared, {scratch, code_.scratch_bytes + dynamic_shared_bytes_},
                     &shared),
           region_of(Space::local, workspace_.stack(), &local),
           region_of(Space::constant, {code_.image.begin(), code_.image.size()}, &constants),
           region_of(Space::constant, arguments_, &parameters),
       }) {
    if (region.holds(origin, 0)) return region;
  }
  if (const auto buffer = memory_.find(origin, request.address, request.bytes)) {
    return last = *buffer;
  }
  const auto block = device_heap::find(origin);
  if (!block || origin > block->end) return {};
  return Region{Space::global, block->begin, block->end, &allocated};
}

void Bounds::stop(Bug bug, const Request& request, const std::string& place) {
  findings_.stop(bug, request.actor,
                 fmt::format("{} {} of {} byte{}\n  by {}\n  at {}",
                             bug == Bug::misaligned ? "misaligned" : "out-of-bounds",
                             findings_.what(request.actor), request.bytes,
                             request.bytes == 1 ? "" : "s", findings_.who(request.actor), place));
}

}  // namespace lanewise::cpu::check
