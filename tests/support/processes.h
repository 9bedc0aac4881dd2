#pragma once

#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace lanewise::test {

inline std::vector<pid_t> own_compilers() {
  std::vector<pid_t> children;
  for (const auto& process : std::filesystem::directory_iterator("/proc")) {
    pid_t id = 0, parent = 0;
    std::string name, state;
    std::ifstream(process.path() / "stat") >> id >> name >> state >> parent;
    if (parent == getpid() && name.starts_with("(lanewise-comp")) children.push_back(id);
  }
  return children;
}

inline std::ptrdiff_t open_descriptors() {
  return std::distance(std::filesystem::directory_iterator("/proc/self/fd"), {});
}

}  // namespace lanewise::test
