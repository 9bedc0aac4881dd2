#include "cpu/audit/python_caller.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <memory>

#include "protocol/check_report.h"
#include "support/shared_library.h"

namespace lanewise::cpu::audit {
namespace {

SharedLibrary::Symbol find(const char* name) { return {dlsym(RTLD_DEFAULT, name)}; }

// From the stable ABI. None of these runs bytecode, which could swallow a Ctrl-C.
struct Python {
  int (*is_initialized)() = find("Py_IsInitialized");
  void* (*own_state)() = find("PyGILState_GetThisThreadState");
  int (*lock)() = find("PyGILState_Ensure");
  void (*unlock)(int) = find("PyGILState_Release");
  void (*take_error)(void**, void**, void**) = find("PyErr_Fetch");
  void (*set_error)(void*, void*, void*) = find("PyErr_Restore");
  void* (*frame)() = find("PyEval_GetFrame");
  int (*line)(void*) = find("PyFrame_GetLineNumber");
  void* (*attribute)(void*, const char*) = find("PyObject_GetAttrString");
  void* (*item)(void*, const char*) = find("PyDict_GetItemString");
  void* (*encode)(void*) = find("PyUnicode_EncodeFSDefault");
  const char* (*characters)(void*) = find("PyBytes_AsString");
  void (*keep)(void*) = find("Py_IncRef");
  void (*drop)(void*) = find("Py_DecRef");
  void* none = find("_Py_NoneStruct").address;
};

const Python& python() {
  static const Python instance;
  return instance;
}

using Object = std::unique_ptr<void, void (*)(void*)>;

Object attribute(const Object& object, const char* name) {
  return {object ? python().attribute(object.get(), name) : nullptr, python().drop};
}

std::string text_of(void* string) {
  const Object bytes(string ? python().encode(string) : nullptr, python().drop);
  return bytes ? python().characters(bytes.get()) : "";
}

std::vector<std::string> list_calls() {
  std::vector<std::string> calls;
  Object frame(python().frame(), python().drop);
  python().keep(frame.get());
  for (; frame && frame.get() != python().none && calls.size() < protocol::most_host_calls;
       frame = attribute(frame, "f_back")) {
    const Object globals = attribute(frame, "f_globals");
    const std::string module =
        text_of(globals ? python().item(globals.get(), "__name__") : nullptr);
    const std::string package = module.substr(0, module.find('.'));
    if (package == "_pytest" || package == "runpy") break;
    // On the CPU these are our stand-ins.
    if (package == "cupy" || package == "cupyx" || package == "cupy_backends") continue;
    const Object code = attribute(frame, "f_code");
    calls.push_back(fmt::format("{} at {}:{}", text_of(attribute(code, "co_name").get()),
                                text_of(attribute(code, "co_filename").get()),
                                python().line(frame.get())));
  }
  return calls;
}

// Plain, since CUDA is also called while a thread's objects are being destroyed.
thread_local int depth = 0;
thread_local const std::vector<std::string>* current = nullptr;

}  // namespace

void PythonCaller::enter() {
  if (depth++ > 0 || !interpreter() || python().is_initialized() == 0 || !python().own_state())
    return;
  const int state = python().lock();
  void *type = nullptr, *value = nullptr, *traceback = nullptr;
  python().take_error(&type, &value, &traceback);
  current = new std::vector(list_calls());
  python().set_error(type, value, traceback);
  python().unlock(state);
}

void PythonCaller::leave() {
  if (--depth == 0) delete std::exchange(current, nullptr);
}

std::vector<std::string> PythonCaller::calls() {
  return current ? *current : std::vector<std::string>();
}

const void* PythonCaller::interpreter() { return python().none; }

}  // namespace lanewise::cpu::audit
