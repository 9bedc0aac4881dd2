#include "io/toolkit.h"

#include <fmt/format.h>

#include <algorithm>

#include "support/settings.h"

namespace lanewise::cli {
namespace {

namespace fs = std::filesystem;

void put_first(const char* name, const fs::path& folder) {
  const std::string_view rest = setting(name);
  setenv(name, fmt::format("{}{}{}", folder.string(), rest.empty() ? "" : ":", rest).c_str(), 1);
}

}  // namespace

fs::path toolkit_folder() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/lanewise/cuda";
}

// These are the names under which builds look for a toolkit.
void offer_toolkit(const Words& command) {
  const fs::path toolkit = toolkit_folder();
  for (const char* name : {"CUDA_HOME", "CUDA_PATH", "CUDA_ROOT", "CUDA_DIR", "CUDA_INSTALL_PATH",
                           "CUDA_TOOLKIT_ROOT_DIR", "CUDAToolkit_ROOT", "CUDA_BIN_PATH"}) {
    setenv(name, toolkit.c_str(), 1);
  }
  setenv("CUDACXX", (toolkit / "bin/nvcc").c_str(), 1);
  put_first("PATH", toolkit / "bin");
  put_first("CPATH", toolkit / "include");
  // CMake would take the folder for one of the compiler's own, and leave it out of later links.
  if (fs::path(command.front()).filename() != "cmake" || std::ranges::count(command, "--build")) {
    put_first("LIBRARY_PATH", toolkit / "lib64");
  }
  put_first("LD_LIBRARY_PATH", toolkit / "lib64");
  put_first("PYTHONPATH", toolkit / "python");
}

}  // namespace lanewise::cli
