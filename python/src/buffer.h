#pragma once

#include <memory>

#include "elements.h"
#include "owners.h"

namespace lanewise::python {

using Shape = std::variant<std::int64_t, Dimensions>;

// Python's Buffer: an AnyBuffer, and what an array library needs to know of it.
struct Buffer {
  enum class Location { device, pinned, opaque };

  // These check that the shape is possible.
  static Dimensions dimensions_of(const Shape& shape);
  static std::size_t count_of(const Shape& shape);

  // A Buffer as it is, or one over a contiguous array, which it keeps alive.
  static Buffer view(nb::handle value);

  Buffer(const AnyBuffer& bytes, DataType type, Dimensions shape);
  explicit Buffer(const AnyBuffer& typed);

  // Some of the same memory, in one dimension.
  Buffer part(AnyBuffer elements, DataType part_type) const;

  AnyBuffer memory;
  AnyBuffer origin = memory;  // what it is a slice of
  DataType type;
  Dimensions shape;
  bool is_column_major = false;
  bool is_part_of_array = false;         // it is a view of a view
  Location location = Location::device;  // opaque memory has no address
  // Slices share it. It grows when the memory is handed to another library.
  std::shared_ptr<Owners> owners = std::make_shared<Owners>(owner::lanewise);
};

// Copies from a NumPy array that has the buffer's layout.
void copy_from_host(const Buffer& buffer, nb::handle array);

// The protocols by which other libraries use a Buffer without a copy.
void bind_exports(nb::class_<Buffer>& type);
int export_host_memory(PyObject* buffer, Py_buffer* view, int flags) noexcept;
nb::object download(const Buffer& buffer);

}  // namespace lanewise::python
