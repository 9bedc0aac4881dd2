#include "binding.h"
#include "threads.h"

namespace lanewise::python {
namespace {

// Messages quote users' sources, which need not be UTF-8.
template <class Exception>
nb::handle bind_error(nb::module_& module, const char* name, nb::handle bases,
                      const char* summary) {
  PyObject* type = PyErr_NewExceptionWithDoc((std::string("lanewise.") + name).c_str(), summary,
                                             bases.ptr(), nullptr);
  module.attr(name) = nb::handle(type);
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* python_type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Exception& error) {
          const std::string_view text = error.what();
          const nb::object message =
              nb::steal(PyUnicode_DecodeUTF8(text.data(), std::ssize(text), "replace"));
          PyErr_SetObject(static_cast<PyObject*>(python_type), message.ptr());
        }
      },
      type);
  return type;
}

void bind_errors(nb::module_& module) {
  const nb::handle error =
      bind_error<Error>(module, "Error", PyExc_RuntimeError, "The base of Lanewise's exceptions.");
  bind_error<UsageError>(
      module, "UsageError",
      nb::make_tuple(error, nb::handle(PyExc_TypeError), nb::handle(PyExc_ValueError)),
      "An unknown name, a wrong argument, or an impossible shape or size.");
  bind_error<CompileError>(module, "CompileError", error,
                           "The source does not compile. The message holds the diagnostics.");
  const nb::handle device_error = bind_error<DeviceError>(
      module, "DeviceError", error, "A kernel crashed, or the device is missing or out of memory.");
  bind_error<CheckError>(module, "CheckError", device_error, "The checked mode found a fault.");
  bind_error<InternalError>(module, "InternalError", error, "A fault in Lanewise itself.");
}

void bind_all(nb::module_& module) {
  // Objects that work in flight refers to are left alone at exit, on purpose.
  nb::set_leak_warnings(false);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(&stop_dropping_objects));
  bind_errors(module);
  for (const auto bind :
       {bind_options, bind_plans, bind_cache, bind_matmul, bind_buffers, bind_streams, bind_kernels,
        bind_programs, bind_devices, bind_operations, bind_graphs, bind_measurements}) {
    bind(module);
  }
  module.def("version", &version, "The library's version, as major.minor.patch.");
  module.def("compile_count", &compile_count,
             "How many times this process has run any stage of a compiler.");
  module.def(
      "ceil_div",
      [](std::int64_t count, std::int64_t size) {
        if (size <= 0) throw UsageError("the size must be positive");
        return ceil_div(count, size);
      },
      "count"_a, "size"_a, "How many blocks of `size` threads cover `count` elements.");
}

}  // namespace
}  // namespace lanewise::python

NB_MODULE(_core, module) { lanewise::python::bind_all(module); }  // NOLINT: nanobind's macro
