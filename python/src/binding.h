#pragma once

// What every file of the extension shares: nanobind, its conversions, and a few ways to bind.

#include <nanobind/nanobind.h>
#include <nanobind/stl/array.h>
#include <nanobind/stl/chrono.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include <initializer_list>

#include "lanewise/lanewise.h"

namespace lanewise::python {

namespace nb = nanobind;
using namespace nb::literals;

// Each adds one subject's classes. They are listed in the order in which they refer to each other.
void bind_options(nb::module_& module);
void bind_plans(nb::module_& module);
void bind_cache(nb::module_& module);
void bind_matmul(nb::module_& module);
void bind_buffers(nb::module_& module);
void bind_textures(nb::module_& module);
void bind_streams(nb::module_& module);
void bind_kernels(nb::module_& module);
void bind_programs(nb::module_& module);
void bind_devices(nb::module_& module);
void bind_operations(nb::module_& module);
void bind_graphs(nb::module_& module);
void bind_measurements(nb::module_& module);
void bind_communicator(nb::module_& module);

// A function or class of one of the package's own Python files, such as "_display".
nb::object helper(const char* file, const char* name);
// A method that calls a function of "_display".
inline auto displayed_by(const char* function) {
  return
      [function](nb::handle self) { return nb::cast<nb::str>(helper("_display", function)(self)); };
}
// A module that the program has imported, or None. Lanewise imports no array library but NumPy.
nb::object imported(const char* name);
std::string name_of_type(nb::handle value);

// From an integer, or a sequence of up to three.
std::optional<Dim3> to_dim3(nb::handle value) noexcept;

// Its members are strings, so a plain string with a member's name serves as well.
template <class Enum>
void bind_enum(nb::handle scope, const char* name,
               std::initializer_list<std::pair<const char*, Enum>> members) {
  nb::enum_<Enum> type(scope, name, nb::is_str());
  for (const auto& [text, value] : members) type.str_value(text, value, text);
}

std::string describe_fields(nb::handle record);
nb::tuple reduce_to_fields(nb::handle record);
void set_fields(nb::handle record, const nb::kwargs& fields);

// A plain struct, which prints as its fields.
template <class T>
nb::class_<T> bind_record(nb::handle scope, const char* name, const char* summary) {
  return nb::class_<T>(scope, name, summary).def("__repr__", &describe_fields);
}

template <class T>
T with_fields(T base, const nb::kwargs& fields) {
  const nb::object record = nb::cast(std::move(base));
  set_fields(record, fields);
  return nb::cast<T>(record);
}

// A record that users fill in, by keywords or by assignment. It pickles.
template <class T>
nb::class_<T> bind_settings(nb::handle scope, const char* name, const char* summary) {
  return bind_record<T>(scope, name, summary)
      .def(
          "__init__",
          [](T* self, const nb::kwargs& fields) { new (self) T(with_fields(T{}, fields)); },
          "fields"_a)
      .def("__reduce__", &reduce_to_fields);
}

}  // namespace lanewise::python

template <>
struct nanobind::detail::type_caster<lanewise::Dim3> {
  NB_TYPE_CASTER(lanewise::Dim3,
                 io_name("int | collections.abc.Sequence[int]", "tuple[int, int, int]"))

  bool from_python(handle source, std::uint32_t /*flags*/, cleanup_list* /*cleanup*/) noexcept {
    const auto extent = lanewise::python::to_dim3(source);
    if (extent) value = *extent;
    return extent.has_value();
  }
  static handle from_cpp(const lanewise::Dim3& extent, rv_policy /*policy*/,
                         cleanup_list* /*cleanup*/) noexcept {
    return Py_BuildValue("(LLL)", extent.x, extent.y, extent.z);
  }
};
