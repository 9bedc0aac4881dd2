#pragma once

#include <filesystem>
#include <initializer_list>
#include <string_view>

namespace lanewise::cuda {

// The first of `files` under a CUDA toolkit or one of NVIDIA's Python wheels; empty if none is.
// CUDA_HOME and CUDA_PATH come first, then wheels, nvcc on PATH, conda and the usual folders.
std::filesystem::path find_in_toolkit(std::initializer_list<std::string_view> files);

// The newest of NVIDIA's libraries with that name, such as "nvrtc", and the folder of its headers.
std::filesystem::path find_toolkit_library(std::string_view name);
std::filesystem::path find_toolkit_headers();

}  // namespace lanewise::cuda
