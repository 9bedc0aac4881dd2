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

std::string name_of_type(nb::handle value) {
  const auto name = nb::cast<std::string>(value.type().attr("__qualname__"));
  const nb::object module = nb::getattr(value.type(), "__module__", nb::none());
  const std::string prefix = nb::str(nb::handle(module)).c_str();
  return prefix == "builtins" ? name : prefix + "." + name;
}

std::optional<Dim3> to_dim3(nb::handle value) noexcept {
  std::array<std::int64_t, 3> extents{1, 1, 1};
  const auto read = [&](Py_ssize_t axis, PyObject* number) {
    extents[axis] = PyLong_AsLongLong(number);
    return extents[axis] != -1 || !PyErr_Occurred();
  };
  bool is_valid = false;
  if (PyTuple_CheckExact(value.ptr())) {
    const Py_ssize_t count = Py_SIZE(value.ptr());
    is_valid = count >= 1 && count <= 3;
    for (Py_ssize_t axis = 0; axis < count && is_valid; ++axis) {
      is_valid = read(axis, PyTuple_GetItem(value.ptr(), axis));
    }
  } else if (PyLong_CheckExact(value.ptr()) || !PySequence_Check(value.ptr())) {
    is_valid = read(0, value.ptr());
  } else if (const nb::object items = nb::steal(PySequence_Tuple(value.ptr()))) {
    return to_dim3(items);
  }
  if (is_valid) return Dim3(extents[0], extents[1], extents[2]);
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

nb::tuple reduce_to_fields(nb::handle record) {
  nb::dict fields;
  for (const std::string& name : field_names(record)) {
    const nb::object value = record.attr(name.c_str());
    if (!value.is_none()) fields[name.c_str()] = value;
  }
  const nb::object partial = nb::module_::import_("functools").attr("partial");
  return nb::make_tuple(partial(record.type(), **fields), nb::tuple());
}

void set_fields(nb::handle record, const nb::kwargs& fields) {
  for (const auto [name, value] : fields) {
    if (PyObject_SetAttr(record.ptr(), name.ptr(), value.ptr()) == 0) continue;
    PyErr_Clear();
    if (nb::hasattr(record, name)) {
      helper("_options", "set_dtype_or_refuse")(record, name, value);
      continue;
    }
    throw UsageError(fmt::format("there is no option '{}'; choose among {}", nb::str(name).c_str(),
                                 fmt::join(field_names(record), ", ")));
  }
}

}  // namespace lanewise::python
