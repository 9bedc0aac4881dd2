#pragma once

// Reading where another library's array lies, without a copy.

#include <span>

#include "fields.h"
#include "owners.h"

namespace lanewise::python {

// An array's extents, and the elements from one index to the next along each.
struct Axes {
  static Axes packed(Dimensions shape, bool is_column_major);

  Dimensions shape;
  Dimensions strides;  // 0 where that is no whole number
};

// Whether C's order and Fortran's are the same for it.
bool is_flat(std::span<const std::int64_t> shape);

struct Array {
  Device device;
  Argument::Borrowed place;  // with its own memory, from its lowest element to its highest
  // The memory of the array that it is a view of. Kernels index from one view into the next.
  std::span<std::byte> base = place.memory;
  std::shared_ptr<const Fields> fields;
  Owners owners;
  bool is_numpy = false;
  bool is_read_only = false;
  bool is_row_major = true;
  bool is_column_major = true;
  // Set if the owner may reuse the memory while a GPU works on it, unless this is held.
  nb::object lease;
  bool may_change_unordered = false;  // its owner may write it on a stream that we do not know

  bool is_contiguous() const { return is_row_major || is_column_major; }
  bool is_whole() const { return !place.is_part && base.size() == place.memory.size(); }
  Array as_whole() const {
    Array whole = *this;
    whole.base = place.memory;
    whole.place.is_part = false;
    return whole;
  }
  // As a launch takes it.
  Argument::Borrowed in_base() const {
    const std::size_t start = place.memory.data() - base.data();
    return {base, place.element, start + place.offset, place.is_part};
  }
  // A buffer over its own memory, as bytes, which keeps `source` alive.
  AnyBuffer view(nb::handle source) const;
  // Gives those bytes the array's type and access.
  AnyBuffer typed(const AnyBuffer& bytes) const;
  // A library that only lends an array, and names no stream, cannot be asked to wait for work on
  // it.
  Owners owners_if(bool is_written) const {
    Owners all = owners;
    if (lease.is_valid() && (is_written || may_change_unordered)) all |= owner::host;
    return all;
  }
};

// The way to read the arrays of one Python type.
struct ArrayReader {
  // Empty if they are not arrays.
  static ArrayReader of(nb::handle type);

  // For one that has a protocol although its type does not.
  static ArrayReader of_instance(nb::handle value);

  explicit operator bool() const { return read != nullptr; }
  // Throws a UsageError, which does not name the array, if no kernel can use it.
  Array operator()(nb::handle array) const;

  Array (*read)(nb::handle array, const ArrayReader& reader) = nullptr;
  const dlpack::Exchange* library = nullptr;
  Owners owners;
  bool is_immutable = false;
  bool is_torch = false;
  Axes* axes = nullptr;  // gets the array's, if it is set
};

// Whether `type` derives from a class of a module, which is not imported for that.
bool derives_from(nb::handle type, const char* module, const char* name);

}  // namespace lanewise::python
