// The toolkit's bin/nvcc. The work is done by lanewise-compiler, which holds Clang.

#include <unistd.h>

#include <cstdio>
#include <filesystem>
#include <vector>

int main(int count, char** words) {
  std::error_code no_proc;  // reported below
  const std::filesystem::path compiler =
      std::filesystem::read_symlink("/proc/self/exe", no_proc).parent_path() /
      "../../lanewise-compiler";
  std::vector<const char*> arguments{compiler.c_str(), "nvcc"};
  arguments.insert(arguments.end(), words + 1, words + count + 1);
  execv(compiler.c_str(), const_cast<char* const*>(arguments.data()));
  std::perror(compiler.c_str());
  return 1;
}
