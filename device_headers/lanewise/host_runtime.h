// The host's side of CUDA, for a source whose host code is parsed. That code never runs, so a
// name of a library that we lack gets a stand-in.
#pragma once

#ifdef __LW_SYSTEM_LIBC
// Ahead of any C++ header, which would declare these functions for the device too.
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#endif

#include <lanewise/runtime/api.h>

// See src/compiler/frontend/host/stand_ins.h.
namespace __lanewise_absent {
struct Type {
  Type();
  template <class... Ts>
  Type(Ts&&...);
  template <class T>
  operator T() const;
  template <class T>
  bool operator==(const T&) const;
  template <class T>
  bool operator!=(const T&) const;
};
extern int value;
template <class... Ts>
cudaError_t function(Ts&&...);
}  // namespace __lanewise_absent

// The host's versions of what the prelude declares for the device.
void __assertfail(const char*, const char*, unsigned, const char*, size_t);
void* operator new(size_t);
void* operator new[](size_t);
void operator delete(void*) noexcept;
void operator delete[](void*) noexcept;
void operator delete(void*, size_t) noexcept;
void operator delete[](void*, size_t) noexcept;

// Kernels take these as parameters too.
#include <lanewise/driver/handles.h>
