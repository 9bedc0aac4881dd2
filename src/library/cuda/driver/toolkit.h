#pragma once

#include <filesystem>
#include <initializer_list>
#include <string>
#include <string_view>

#include "lanewise/export.h"

namespace lanewise::cuda {

// The first of `files` under a CUDA toolkit or one of NVIDIA's Python wheels; empty if none is.
// CUDA_HOME and CUDA_PATH come first, then wheels, nvcc on PATH, conda and the usual folders.
std::filesystem::path find_in_toolkit(std::initializer_list<std::string_view> files);

// One of NVIDIA's libraries, such as "nvrtc", and the folder of its headers. `release` ends the
// library's name in CUDA 13, and the one before will do.
LANEWISE_API std::filesystem::path find_toolkit_library(std::string_view name, int release = 13);
std::filesystem::path find_toolkit_headers();

// Calls one of the toolkit's pairs of functions that give a size and then the bytes.
template <class Handle>
std::string read(Handle handle, int (*get_size)(Handle, std::size_t*), int (*get)(Handle, char*)) {
  std::size_t size = 0;
  get_size(handle, &size);
  std::string bytes(size, '\0');
  if (size != 0) get(handle, bytes.data());
  return bytes;
}

}  // namespace lanewise::cuda
