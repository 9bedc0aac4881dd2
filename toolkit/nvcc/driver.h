#pragma once

#include <string>
#include <vector>

namespace lanewise::nvcc {

// Compiles and links as nvcc does, and gives the exit status.
int run(const std::vector<std::string>& words);

}  // namespace lanewise::nvcc
