#pragma once

#include <dlfcn.h>

#include <string>

#include "lanewise/error.h"

namespace lanewise {

// A library that is loaded at run time and never unloaded. Failures are DeviceErrors.
class SharedLibrary {
 public:
  struct Symbol {
    void* address;

    template <class Function>
    operator Function*() const {
      return reinterpret_cast<Function*>(address);
    }
  };

  explicit SharedLibrary(const std::string& name)
      : handle_(checked(dlopen(name.c_str(), RTLD_NOW))) {}

  Symbol operator[](const char* name) const { return {checked(dlsym(handle_, name))}; }

 private:
  static void* checked(void* result) {
    if (!result) throw DeviceError(dlerror());
    return result;
  }

  void* handle_;
};

}  // namespace lanewise
