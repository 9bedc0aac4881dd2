#include "operands.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "buffer.h"
#include "value_kind.h"

namespace lanewise::python {
namespace {

// Nothing if adding it will fail, and name it.
std::optional<Buffer> try_to_view(nb::handle value) try {
  return Buffer::view(value);
} catch (const UsageError&) {
  return std::nullopt;
}

bool differ_in_order(const Buffer& a, const Buffer& b) {
  return a.is_column_major != b.is_column_major && !is_flat(a.shape) && !is_flat(b.shape);
}

}  // namespace

void check_same_order(nb::handle to, nb::handle from) {
  const auto a = try_to_view(to), b = try_to_view(from);
  if (a && b && differ_in_order(*a, *b))
    throw UsageError("cannot copy between C's order and Fortran's");
}

void check_same_layout(nb::handle original, nb::handle replacement) {
  const auto a = try_to_view(original), b = try_to_view(replacement);
  if (!a || !b) return;
  if (differ_in_order(*a, *b)) {
    throw UsageError(fmt::format(
        "the replacement is in {}'s order but the original is not; bind a copy made by numpy.{}",
        b->is_column_major ? "Fortran" : "C",
        b->is_column_major ? "ascontiguousarray" : "asfortranarray"));
  }
  if (!is_flat(a->shape) && !is_flat(b->shape) && a->shape != b->shape &&
      a->memory.size() == b->memory.size()) {
    throw UsageError(fmt::format(
        "the replacement's shape is {} but the original's is {}; reshape it if that is meant",
        fmt::join(b->shape, "x"), fmt::join(a->shape, "x")));
  }
  const auto before = a->type.fields(), after = b->type.fields();
  if (before && after && !after->has_layout_of(*before)) {
    throw UsageError(fmt::format("the replacement's dtype is {} but the original's is {}",
                                 b->type.name(), a->type.name()));
  }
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
