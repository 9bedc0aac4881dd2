#pragma once

// Reading where another library's array lies, without a copy.

#include <span>

#include "owners.h"

namespace lanewise::python {

struct Array {
  Device device;
  Argument::Borrowed place;
  Owners owners;
  bool is_numpy = false;
  bool is_read_only = false;
  bool is_row_major = true;
  bool is_column_major = true;
  // Set if the owner may reuse the memory while a GPU works on it, unless this is held.
  nb::object lease;

  bool is_contiguous() const { return is_row_major || is_column_major; }
  // A buffer over all its memory, as bytes, which keeps `source` alive.
  AnyBuffer view(nb::handle source) const;
  // Gives those bytes the array's type and access.
  AnyBuffer typed(const AnyBuffer& bytes) const;
  // A library that only lends an array cannot be asked to wait for what is written to it.
  Owners owners_if(bool is_written) const {
    return {owners.bits | (is_written && lease.is_valid() ? owner::host.bits : 0)};
  }
};

// The way to read the arrays of one Python type.
struct ArrayReader {
  // Empty if they are not arrays.
  static ArrayReader of(nb::handle type);

  explicit operator bool() const { return read != nullptr; }
  // Throws a UsageError, which does not name the array, if no kernel can use it.
  Array operator()(nb::handle array) const;

  Array (*read)(nb::handle array, const ArrayReader& reader) = nullptr;
  const dlpack::Exchange* library = nullptr;
  Owners owners;
  bool is_immutable = false;
};

// Whether `type` derives from a class of a module, which is not imported for that.
bool derives_from(nb::handle type, const char* module, const char* name);

}  // namespace lanewise::python
