#include "binding.h"

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace lanewise::python {
namespace {

std::vector<std::string> field_names(nb::handle record) {
  std::vector<std::string> names;
  for (nb::handle item : record.type().attr("__dict__").attr("items")()) {
    if (nb::hasattr(item[1], "fget")) names.push_back(nb::cast<std::string>(item[0]));
  }
  return names;
}

}  // namespace

nb::object helper(const char* file, const char* name) {
  return nb::module_::import_(fmt::format("lanewise.{}", file).c_str()).attr(name);
}

nb::object imported(const char* name) {
  PyObject* module = PyDict_GetItemString(PyImport_GetModuleDict(), name);
  return module ? nb::borrow(module) : nb::none();
}

std::string name_of_type(nb::handle value) { return nb::inst_name(value).c_str(); }

std::optional<Dim3> to_dim3(nb::handle value) noexcept {
  std::array<std::int64_t, 3> extents{1, 1, 1};
  const auto read = [](PyObject* number) { return PyLong_AsLongLong(number); };
  if (PyLong_CheckExact(value.ptr()) || !PySequence_Check(value.ptr())) {
    extents[0] = read(value.ptr());
  } else if (const nb::object items = nb::steal(PySequence_Tuple(value.ptr()))) {
    const Py_ssize_t count = PyTuple_Size(items.ptr());
    if (count < 1 || count > 3) return std::nullopt;
    for (Py_ssize_t i = 0; i < count && (i == 0 || extents[i - 1] != -1); ++i) {
      extents[i] = read(PyTuple_GetItem(items.ptr(), i));
    }
  }
  if (!PyErr_Occurred()) return Dim3(extents[0], extents[1], extents[2]);
  PyErr_Clear();
  return std::nullopt;
}

std::string describe_fields(nb::handle record) {
  std::vector<std::string> fields;
  for (const std::string& name : field_names(record)) {
    const nb::object value = record.attr(name.c_str());
    if (!value.is_none()) fields.push_back(fmt::format("{}={}", name, nb::repr(value).c_str()));
  }
  return fmt::format("{}({})", nb::str(record.type().attr("__name__")).c_str(),
                     fmt::join(fields, ", "));
}

void set_fields(nb::handle record, const nb::kwargs& fields) {
  for (const auto [name, value] : fields) {
    if (PyObject_SetAttr(record.ptr(), name.ptr(), value.ptr()) == 0) continue;
    PyErr_Clear();
    if (nb::hasattr(record, name)) {
      throw UsageError(
          fmt::format("{} cannot be {}", nb::str(name).c_str(), nb::repr(value).c_str()));
    }
    throw UsageError(fmt::format("there is no option '{}'; choose among {}", nb::str(name).c_str(),
                                 fmt::join(field_names(record), ", ")));
  }
}

}  // namespace lanewise::python
