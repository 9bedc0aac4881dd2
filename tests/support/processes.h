#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace lanewise::test {

inline std::vector<pid_t> own_compilers() {
  const std::string ending = "--host=" + std::to_string(getpid()) + '\0';
  std::vector<pid_t> compilers;
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    std::string words;
    std::getline(std::ifstream(process.path() / "cmdline"), words);
    if (words.ends_with(ending)) compilers.push_back(std::stoi(process.path().filename()));
  }
  return compilers;
}

inline std::ptrdiff_t open_descriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

}  // namespace lanewise::test
