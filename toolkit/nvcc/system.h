#pragma once

// The tools and folders around our nvcc.

#include <filesystem>
#include <functional>

#include "nvcc/command.h"

namespace lanewise::nvcc {

const std::filesystem::path& toolkit_folder();

// Whether a folder holds CUDA's headers, be they ours or NVIDIA's.
bool is_toolkit_headers(const std::filesystem::path& folder);

// The C++ compiler that goes with the value of -ccbin: a folder, or a compiler for C or C++.
std::string find_host_compiler(const std::string& given);
// Where it looks for <headers>, in order.
Words list_system_folders(const std::string& host_compiler, const std::filesystem::path& scratch);
// Whether Clang, which takes most of GCC's options, knows this one.
bool is_host_option(const std::string& word);

// As a shell would need them.
std::string quote(const Words& words);
// Gives the exit status. Throws a CompileError if the program cannot be started.
int execute(const Words& words);

// A folder of our own for temporary files, which it takes with it.
class Scratch {
 public:
  Scratch();
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace lanewise::nvcc
