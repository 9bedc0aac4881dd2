#pragma once

// Python values as a kernel's arguments.

#include <memory_resource>

#include "operands.h"
#include "program.h"
#include "value_kind.h"

namespace lanewise::python {

class Arguments {
 public:
  explicit Arguments(nb::tuple values) : values_(std::move(values)) {}

  // Where the arrays are, if there are any. A GPU wins, as host arrays may be structs by value.
  std::optional<Device> find_device();

  // Arrays are borrowed for one launch, unless `kept` is given to hold them. What is wrong in
  // Python's terms is a UsageError here; the launch checks the rest.
  Kernel::Arguments convert(const KernelWithOwners& kernel, Operands* kept = nullptr);
  // The same for a variable's one value.
  const Argument& convert(const Device& device, const Symbol& variable, Operands& kept);

  const Owners& owners() const { return owners_; }
  bool has_arrays() const { return has_arrays_; }  // of other libraries
  // Holds every array.
  nb::handle holder() const { return values_; }

 private:
  // A parameter, or a part of one.
  struct Target {
    const Type& type;
    std::optional<bool> is_written;
  };

  void search_for_device(nb::handle value, int depth, std::optional<Device>& device);
  void hold(nb::handle value);
  void note_order(bool is_column_major);
  void add_owners(const auto& owners);

  Argument convert(nb::handle value, const Target& target);
  Argument from_integer(nb::handle value, const Type& type);
  Argument from_buffer(nb::handle value, const Type& type);
  Argument from_array(nb::handle source, const Array& array, const Target& target, bool is_strided);
  Argument from_contents(nb::handle source, const Array& array, const Type& type);
  Argument from_list(nb::handle values, const Type& type);
  Argument from_dict(nb::handle values, const Type& type);

  nb::tuple values_;
  // Most launches allocate nothing.
  std::array<std::byte, 3072> room_;
  std::pmr::monotonic_buffer_resource memory_{room_.data(), room_.size()};
  std::pmr::vector<std::pair<nb::handle, Array>> arrays_{&memory_};  // that `find_device` has read
  std::size_t arrays_used_ = 0;
  std::pmr::vector<Argument> converted_{&memory_};
  std::optional<Device> device_;
  Operands* kept_ = nullptr;
  Owners owners_;
  bool has_arrays_ = false;
  bool is_checked_ = false;
  std::optional<bool> is_column_major_;  // of the arrays so far that have an order
};

// Calls `visit` with a Parameter of the type that `changing` holds.
auto visit_parameter(const Argument::Changing& changing, const auto& visit) {
  return std::visit(
      [&](auto value) { return visit(Parameter<decltype(value)>{changing.id, value}); },
      changing.value);
}

}  // namespace lanewise::python
