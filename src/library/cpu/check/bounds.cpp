#include "cpu/check/bounds.h"

#include <fmt/format.h>

#include <cstring>

#include "backend/shared_host.h"
#include "cpu/check/device_heap.h"
#include "support/text.h"

namespace lanewise::cpu::check {
namespace {

using Kind = protocol::CheckObject::Kind;

// An address below this comes from a null pointer.
constexpr std::uintptr_t first_address = 4096;
// Past these, a loop that reads zeros may never end, and a length is surely wrong.
constexpr std::uint64_t most_refusals_in_block = 1 << 22;
constexpr std::size_t most_spare_bytes = 1 << 20;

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

Region Bounds::check(Request& request, const std::byte* scratch) {
  const auto& [actor, address, bytes, origin, object] = request;
  std::optional<Region> region = object != 0 ? object_at(request) : find(origin, request, scratch);
  // A pointer in memory may lie outside its buffer, as where indices start at 1.
  if (!region && origin >= first_address) region = find(address, request, scratch);
  if (!region && origin >= first_address && memory_.has_raw_address()) {
    region = Region{Space::global, 0, UINTPTR_MAX};
  }
  if (!region) return refuse_stray(request);
  const auto place = [&] { return region->place_of(request.address, request.bytes); };
  if (!region->holds(address, bytes))
    return refuse(Bug::out_of_bounds, request, region->begin, place);
  if (const unsigned alignment = findings_.site(actor).alignment; address & (alignment - 1)) {
    return refuse(Bug::misaligned, request, region->begin, [&] {
      return fmt::format("{}\n  the address must be a multiple of {}", place(), alignment);
    });
  }
  return *region;
}

Region Bounds::object_at(const Request& request) {
  const auto& [kind, description, bytes] = code_.checks->tables.objects[request.object];
  Region region{Space::shared, request.origin, request.origin + bytes, &description};
  if (kind == Kind::dynamic_shared) region.end += dynamic_shared_bytes_;
  if (kind == Kind::variable) {
    Region& last = last_buffer_[request.actor.site];
    if (last.description != &description)
      last = {Space::global, region.begin, region.end, &description,
              &memory_.usage(region.begin, region.end)};
    return last;
  }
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
    last = *buffer;
    last.usage = &memory_.usage(last.begin, last.end);
    return last;
  }
  const auto block = device_heap::find(origin);
  if (!block || origin > block->end) return {};
  return Region{Space::global, block->begin, block->end, &allocated};
}

Region Bounds::refuse_stray(Request& request) {
  const std::uintptr_t address = request.address;
  if (request.origin < first_address)
    return refuse(Bug::out_of_bounds, request, 0,
                  [&] { return fmt::format("offset {} from a null pointer", address); });
  if (const auto allocation = audit::find_allocation(request.origin)) {
    return refuse(allocation->is_freed ? Bug::use_after_free : Bug::out_of_bounds, request,
                  request.origin, [&] { return allocation->place_of(address); });
  }
  if (audit::is_on() && is_mapped(reinterpret_cast<void*>(address), 1)) {
    if (backend::shares_host_memory()) return {Space::global, 0, UINTPTR_MAX};
    return refuse(Bug::wrong_memory, request, 0, [&] {
      return fmt::format(
          "address {:#x}, which is in no allocation of the runtime, nor of the kernel's malloc",
          address);
    });
  }
  return refuse(Bug::out_of_bounds, request, 0,
                [&] { return fmt::format("address {:#x}, which is in no buffer", address); });
}

Region Bounds::refuse(Bug bug, Request& request, std::uintptr_t known,
                      const std::function<std::string()>& describe_place) {
  const auto describe = [&] {
    std::string title =
        fmt::format("{} of {}", findings_.what(request.actor), counted(request.bytes, "byte"));
    if (bug == Bug::out_of_bounds) title = "out-of-bounds " + title;
    if (bug == Bug::misaligned) title = "misaligned " + title;
    if (bug == Bug::use_after_free) title += " of freed memory";
    if (bug == Bug::wrong_memory)
      title += " of the host's ordinary memory, or of memory that was freed";
    return fmt::format("{}\n  by {}\n  at {}", title, findings_.who(request.actor),
                       describe_place());
  };
  const std::uint64_t block = block_of(request.actor.thread);
  refusals_ = std::exchange(refused_block_, block) == block ? refusals_ + 1 : 1;
  if (!audit::is_on() || refusals_ > most_refusals_in_block || request.bytes > most_spare_bytes)
    findings_.stop(bug, request.actor, describe(), known);
  findings_.add(bug, request.actor, {}, describe, known);
  // A copy may have both its sides here, so the memory must not move.
  if (!spare_.begin()) spare_ = Mapping(most_spare_bytes);
  std::memset(spare_.begin(), 0, request.bytes);
  request.address = reinterpret_cast<std::uintptr_t>(spare_.begin());
  return {Space::local};
}

}  // namespace lanewise::cpu::check
