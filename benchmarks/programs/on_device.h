#pragma once

#include <cstdio>
#include <exception>
#include <string_view>

#include "lanewise/device.h"

namespace lanewise::benchmarks {

// The body of main() for a benchmark that runs on the CPU, or on the first GPU if given "cuda".
inline int run_on_device(int argc, char** argv, void (*run)(const Device&)) try {
  run(argc > 1 && std::string_view(argv[1]) == "cuda" ? Device::cuda() : Device::cpu());
  return 0;
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}

}  // namespace lanewise::benchmarks
