#pragma once

#include <map>

#include "array.h"

namespace lanewise::python {

// The memory that some work uses, and its owners. For work that is kept, such as a graph, each
// array becomes a buffer that holds it, and the same array always becomes the same buffer.
class Operands {
 public:
  // A Buffer, or a contiguous array. `name` is for errors.
  AnyBuffer add(nb::handle value, std::string_view name);
  // All of the array's memory, as bytes.
  AnyBuffer add(const Array& array, nb::handle source);

  // The buffers of the arrays that lie within `memory`.
  std::vector<AnyBuffer> within(const AnyBuffer& memory) const;

  KeptOwners owners;

 private:
  std::map<std::pair<const std::byte*, std::size_t>, AnyBuffer> views_;
};

// A copy moves bytes, which would scramble an array if one side were in C's order and the other in
// Fortran's. A flat side takes either.
void check_same_order(nb::handle to, nb::handle from);

// The nodes of a graph go on reading memory as the original lay in it.
void check_same_layout(nb::handle original, nb::handle replacement);

}  // namespace lanewise::python
