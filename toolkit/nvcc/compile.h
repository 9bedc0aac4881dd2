#pragma once

#include "nvcc/command.h"

namespace lanewise::nvcc {

// Takes one CUDA source as far as the command's phase: to an object or a module, to preprocessed
// text or to a list of dependencies. Prints its diagnostics, and writes `output` only if there was
// no error. `target` is the file that depends on the source. It leaves its memory to the end of the
// process.
bool compile_cuda(const Command& command, const std::string& path, const std::string& output,
                  const std::string& target, const Words& system_folders);

// Where the command wants the dependencies of `target`.
std::string dependency_file(const Command& command, const std::string& target);

}  // namespace lanewise::nvcc
