#pragma once

#include <memory>
#include <set>

#include "binding.h"

// Comparing the elements of an array with the struct that a kernel takes them for.
namespace lanewise::python {

// A structured dtype.
class Fields {
 public:
  // Null for any other. Throws a UsageError if a field is not in the machine's byte order.
  static std::shared_ptr<const Fields> of(nb::handle numpy_dtype);

  // Throws a UsageError unless each number of the one is a number of the other, of the same kind
  // and size and at the same offset. Padding and raw bytes match anything.
  void check(const Type& wanted) const;

  bool has_layout_of(const Fields& other) const;

 private:
  explicit Fields(Type type) : type_(std::move(type)) {}

  Type type_;
  mutable std::set<std::size_t> accepted_;  // hashes, since comparing takes longer than a launch
};

// The same for plain numbers. They may be what a struct or a vector type is made of, and integers
// may also be raw storage for a struct.
void check_numbers_for(const Type& wanted, ElementType given);

}  // namespace lanewise::python
