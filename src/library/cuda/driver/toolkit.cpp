#include "cuda/driver/toolkit.h"

#include <dlfcn.h>
#include <fmt/format.h>

#include <cstdlib>
#include <sstream>
#include <vector>

namespace lanewise::cuda {
namespace {

namespace fs = std::filesystem;
using Paths = std::vector<fs::path>;

fs::path from_environment(const char* name) {
  const char* value = std::getenv(name);
  return value ? value : "";
}

Paths children(const fs::path& folder) {
  std::error_code missing;
  return {fs::directory_iterator(folder, missing), {}};
}

void add_wheels(Paths& roots, const fs::path& site_packages) {
  for (const fs::path& wheel : children(site_packages / "nvidia")) roots.push_back(wheel);
}

// When we are installed as a wheel ourselves, NVIDIA's are a few folders up.
void add_neighbouring_wheels(Paths& roots) {
  Dl_info library{};
  dladdr(reinterpret_cast<void*>(&find_in_toolkit), &library);
  for (fs::path folder = library.dli_fname; folder.has_filename(); folder = folder.parent_path()) {
    if (folder.filename().string().ends_with("-packages")) add_wheels(roots, folder);
  }
}

void add_python_environment(Paths& roots, const fs::path& prefix) {
  if (prefix.empty()) return;
  for (const fs::path& folder : children(prefix / "lib")) {
    if (folder.filename().string().starts_with("python")) {
      add_wheels(roots, folder / "site-packages");
    }
  }
}

void add_toolkits_on_path(Paths& roots) {
  std::istringstream path(from_environment("PATH"));
  for (std::string folder; std::getline(path, folder, ':');) {
    if (!folder.starts_with('/')) continue;
    std::error_code missing;
    roots.push_back(fs::canonical(fs::path(folder) / "nvcc", missing).parent_path().parent_path());
  }
}

Paths toolkit_roots() {
  Paths roots{from_environment("CUDA_HOME"), from_environment("CUDA_PATH")};
  add_neighbouring_wheels(roots);
  add_python_environment(roots, from_environment("VIRTUAL_ENV"));
  add_toolkits_on_path(roots);
  roots.push_back(from_environment("CONDA_PREFIX"));
  add_python_environment(roots, from_environment("CONDA_PREFIX"));
  roots.insert(roots.end(), {"/usr/local/cuda", "/opt/cuda", "/usr/lib/cuda", "/usr"});
  if (const fs::path home = from_environment("HOME"); !home.empty()) {
    add_python_environment(roots, home / ".local");
  }
  // `lanewise with` puts our own toolkit in the environment.
  std::erase_if(roots, [](const fs::path& root) {
    std::error_code missing;
    return root.empty() || fs::exists(root / "include/lanewise/builtins.h", missing);
  });
  return roots;
}

}  // namespace

fs::path find_in_toolkit(std::initializer_list<std::string_view> files) {
  for (const fs::path& root : toolkit_roots()) {
    for (std::string_view file : files) {
      std::error_code missing;
      if (fs::exists(root / file, missing)) return fs::absolute(root / file, missing);
    }
  }
  return {};
}

fs::path find_toolkit_library(std::string_view name, int release) {
  const auto file = [&](std::string_view folder, int age) {
    return fmt::format("{}/lib{}.so.{}", folder, name, release - age);
  };
  constexpr std::string_view debian = "lib/x86_64-linux-gnu";
  return find_in_toolkit({file("lib64", 0), file("lib", 0), file("lib64", 1), file("lib", 1),
                          file(debian, 0), file(debian, 1)});
}

fs::path find_toolkit_headers() { return find_in_toolkit({"include/cuda_fp16.h"}).parent_path(); }

}  // namespace lanewise::cuda
