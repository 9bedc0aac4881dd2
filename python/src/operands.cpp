#include "operands.h"

#include <fmt/format.h>

#include <algorithm>

#include "buffer.h"
#include "value_kind.h"

namespace lanewise::python {
namespace {

bool is_column_major(nb::handle value) try {
  if (nb::isinstance<Buffer>(value)) return nb::cast<const Buffer&>(value).is_column_major;
  return !read_contiguous(value).first.is_row_major;
} catch (const UsageError&) {
  return false;  // adding it fails again, and names it
}

}  // namespace

void check_same_order(nb::handle to, nb::handle from) {
  const bool is_to_fortran = is_column_major(to);
  if (is_to_fortran == is_column_major(from)) return;
  const Dimensions shape = Buffer::view(is_to_fortran ? from : to).shape;
  if (std::ranges::count_if(shape, [](std::int64_t extent) { return extent > 1; }) < 2) return;
  throw UsageError("cannot copy between C's order and Fortran's");
}

AnyBuffer Operands::add(nb::handle value, std::string_view name) try {
  if (nb::isinstance<Buffer>(value)) {
    const auto& buffer = nb::cast<const Buffer&>(value);
    owners.add(buffer.owners);
    return buffer.memory;
  }
  const auto [array, source] = read_contiguous(value);
  owners.add(array.owners_if(!array.is_read_only));
  return array.typed(add(array, source));
} catch (const UsageError& error) {
  throw UsageError(fmt::format("{}: {}", name, error.what()));
}

AnyBuffer Operands::add(const Array& array, nb::handle source) {
  const std::pair key(array.place.memory.data(), array.place.memory.size());
  const auto known = views_.find(key);
  return known != views_.end() ? known->second : views_[key] = array.view(source);
}

std::vector<AnyBuffer> Operands::within(const AnyBuffer& memory) const {
  const auto* start = static_cast<const std::byte*>(memory.address());
  const std::byte* end = start + memory.size_bytes();
  std::vector<AnyBuffer> found;
  for (auto entry = views_.lower_bound({start, 0}); entry != views_.lower_bound({end, 0});
       ++entry) {
    if (entry->first.first + entry->first.second <= end) found.push_back(entry->second);
  }
  return found;
}

}  // namespace lanewise::python
