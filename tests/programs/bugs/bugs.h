// Each bug is a function of `fixed`. The line that its report must name ends in "// here: NAME".
#pragma once

#include <cuda_runtime.h>

#include <map>
#include <string>

inline std::map<std::string, void (*)(bool)>& bugs() {
  static std::map<std::string, void (*)(bool)> all;
  return all;
}

#define BUG(name, kind)                                  \
  static void name(bool);                                \
  static const bool has_##name = (bugs()[#name] = name); \
  static void name(bool fixed)

// Device memory that holds zeros, and is freed at the end of its scope.
template <class T = int>
struct Array {
  explicit Array(size_t count, bool is_zeroed = true) {
    cudaMalloc(&data, count * sizeof(T));
    if (is_zeroed) cudaMemset(data, 0, count * sizeof(T));
    cudaDeviceSynchronize();
  }
  ~Array() { cudaFree(data); }
  operator T*() const { return data; }

  T* data = nullptr;
};
