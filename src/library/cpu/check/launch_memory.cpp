#include "cpu/check/launch_memory.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <array>
#include <cstring>

#include "support/types.h"

namespace lanewise::cpu::check {

std::string Region::place_of(std::uintptr_t address, std::size_t bytes) const {
  if (!description) return fmt::format("address {:#x}", address);
  const auto offset = static_cast<std::int64_t>(address - begin);
  const auto size = static_cast<std::int64_t>(bytes);
  return fmt::format(
      "offset {}{} of {}, which has {} bytes of {} memory", offset,
      size > 1 && offset % size == 0 ? fmt::format(" (element {})", offset / size) : "",
      *description, end - begin, name_of(space));
}

LaunchMemory::LaunchMemory(backend::AddressMap::Snapshot buffers, const CpuCode& code,
                           const std::byte* arguments, audit::HostStack launched)
    : launched(std::move(launched)), buffers_(std::move(buffers)), descriptions_(buffers_->size()) {
  std::uintptr_t end = 0;
  for (const Range& buffer : *buffers_) furthest_ends_.push_back(end = std::max(end, buffer.end));
  for (const Field& parameter : code.checks->signature.parameters) {
    add_pointers(parameter.type, parameter.name, arguments + parameter.offset);
  }
  const auto& written = code.checks->tables.written_pointers;
  if (written && !code.children) find_written(*written, arguments);
  // A whole program's kernels can reach only the memory that it got from the runtime.
  has_raw_address_ = this->launched.addresses.empty() &&
                     std::ranges::any_of(pointers_, [&](const Pointer& pointer) {
                       return pointer.value != 0 && !find(pointer.value, pointer.value, 0);
                     });
}

LaunchMemory::LaunchMemory(const LaunchMemory& whole)
    : buffers_(whole.buffers_),
      furthest_ends_(whole.furthest_ends_),
      descriptions_(buffers_->size()),
      has_raw_address_(whole.has_raw_address_),
      is_trial_(true),
      written_(whole.written_) {}

bool LaunchMemory::absorb(const LaunchMemory& part) {
  accesses += part.accesses;
  may_repeat_verdict &= part.may_repeat_verdict;
  bool is_apart = true;
  for (const auto& [range, theirs] : part.usages_)
    is_apart &= usage(theirs.begin, theirs.end).absorb(theirs);
  return is_apart;
}

void LaunchMemory::find_written(std::span<const std::uint32_t> pointers,
                                const std::byte* arguments) {
  std::vector<Range> written;
  for (const std::uint32_t offset : pointers) {
    std::uintptr_t pointer = 0;
    std::memcpy(&pointer, arguments + offset, sizeof pointer);
    if (pointer == 0) continue;
    const std::size_t before = written.size();
    for (std::size_t i =
             std::ranges::upper_bound(*buffers_, pointer, {}, &Range::begin) - buffers_->begin();
         i > 0 && furthest_ends_[i - 1] >= pointer; --i) {
      if (const Range& buffer = (*buffers_)[i - 1]; pointer <= buffer.end)
        written.push_back({buffer.begin, buffer.end});
    }
    if (written.size() == before) return;
  }
  written_ = std::move(written);
}

Usage& LaunchMemory::usage(std::uintptr_t begin, std::uintptr_t end) {
  const auto overlaps = [&](const Range& other) { return other.begin < end && begin < other.end; };
  return usages_
      .try_emplace({begin, end}, begin, end, !written_ || std::ranges::any_of(*written_, overlaps),
                   is_trial_)
      .first->second;
}

void LaunchMemory::trust_arguments() const {
  for (const Pointer& pointer : pointers_) {
    if (const auto allocation = audit::find_allocation(reinterpret_cast<void*>(pointer.value)))
      allocation->trust();
  }
}

void LaunchMemory::add_pointers(const Type& type, const std::string& name, const std::byte* bytes) {
  if (!holds_pointer(type)) return;
  if (type.kind == Type::Kind::pointer) {
    std::memcpy(&pointers_.emplace_back(0, name).value, bytes, sizeof(void*));
  } else if (type.kind == Type::Kind::array) {
    const Type& element = type.element.front();
    for (std::size_t i = 0; i < type.size / element.size; ++i) {
      add_pointers(element, fmt::format("{}[{}]", name, i), bytes + i * element.size);
    }
  }
  for (const Field& field : type.fields) {
    add_pointers(field.type, field.name.empty() ? name : name + "." + field.name,
                 bytes + field.offset);
  }
}

std::optional<Region> LaunchMemory::find(std::uintptr_t origin, std::uintptr_t address,
                                         std::size_t bytes) {
  std::optional<Region> found;
  std::size_t i =
      std::ranges::upper_bound(*buffers_, origin, {}, &Range::begin) - buffers_->begin();
  while (i > 0 && furthest_ends_[i - 1] >= origin) {
    const Range& buffer = (*buffers_)[--i];
    const Region region{Space::global, buffer.begin, buffer.end, &descriptions_[i]};
    // The end of one buffer may be the start of the next, which is then the likelier.
    if (origin > buffer.end || buffer.begin == 0 || (found && !region.holds(address, bytes))) {
      continue;
    }
    if (descriptions_[i].empty()) descriptions_[i] = describe(buffer);
    found = region;
    if (region.holds(address, bytes)) break;
  }
  return found;
}

std::string LaunchMemory::describe(const Range& buffer) const {
  std::vector<std::string> parameters;
  for (const auto& [value, name] : pointers_) {
    if (value >= buffer.begin && value < buffer.end) parameters.push_back("'" + name + "'");
  }
  const std::string names = fmt::format("{}", fmt::join(parameters, " and "));
  if (buffer.name.empty()) {
    return names.empty() ? fmt::format("the buffer at {:#x}", buffer.begin) : "buffer " + names;
  }
  const std::string label = "'" + buffer.name + "'";
  if (names.empty() || names == label) return "buffer " + label;
  return fmt::format("buffer {} (passed as {})", label, names);
}

}  // namespace lanewise::cpu::check
