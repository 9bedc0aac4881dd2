#include <cstring>

#include "binding.h"
#include "threads.h"

namespace lanewise::python {
namespace {

// Messages quote users' sources, which need not be UTF-8.
template <class Exception>
void translate(const char* name) {
  nb::register_exception_translator(
      [](const std::exception_ptr& thrown, void* python_type) {
        try {
          std::rethrow_exception(thrown);
        } catch (const Exception& error) {
          const char* text = error.what();
          const nb::object message =
              nb::steal(PyUnicode_DecodeUTF8(text, std::strlen(text), "replace"));
          PyErr_SetObject(static_cast<PyObject*>(python_type), message.ptr());
        }
      },
      helper("_errors", name).release().ptr());
}

// The last is tried first.
void translate_errors() {
  translate<Error>("Error");
  translate<UsageError>("UsageError");
  translate<CompileError>("CompileError");
  translate<DeviceError>("DeviceError");
  translate<CheckError>("CheckError");
  translate<InternalError>("InternalError");
}

void bind_all(nb::module_& module) {
  // Objects that work in flight refers to are left alone at exit, on purpose.
  nb::set_leak_warnings(false);
  nb::module_::import_("atexit").attr("register")(nb::cpp_function(&stop_dropping_objects));
  translate_errors();
  for (const auto bind : {bind_options, bind_plans, bind_cache, bind_matmul, bind_buffers,
                          bind_textures, bind_streams, bind_kernels, bind_programs, bind_devices,
                          bind_operations, bind_graphs, bind_measurements, bind_communicator}) {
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
