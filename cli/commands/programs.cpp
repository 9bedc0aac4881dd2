#include "commands/programs.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "check/check.h"
#include "check/compute_sanitizer.h"
#include "io/process.h"
#include "lanewise/error.h"
#include "support/settings.h"

namespace lanewise::cli {
namespace {

namespace fs = std::filesystem;

fs::path toolkit_folder() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/lanewise/cuda";
}

void put_first(const char* name, const fs::path& folder) {
  const std::string_view rest = setting(name);
  setenv(name, fmt::format("{}{}{}", folder.string(), rest.empty() ? "" : ":", rest).c_str(), 1);
}

// These are the names under which builds look for a toolkit.
[[noreturn]] void with(Words command) {
  if (command.empty()) throw UsageError("give a command, as in: lanewise with make");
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
  become(std::move(command));
}

// The executable has no name by the time it runs, so nothing is left behind however it ends.
Status build_and_run(Words words) {
  const auto dashes = std::ranges::find(words, "--");
  Words arguments(dashes, words.end());
  Words build{toolkit_folder() / "bin/nvcc", "-O2"};
  bool is_checked = false;
  for (auto word = words.begin(); word != dashes; ++word) {
    if (*word == "--check") {
      is_checked = true;
    } else if (word->starts_with("--device=") || (*word == "--device" && word + 1 != dashes)) {
      setenv("LANEWISE_DEVICE", (*word == "--device" ? *++word : word->substr(9)).c_str(), 1);
    } else {
      build.push_back(*word);
    }
  }
  std::optional<TemporaryFolder> folder(std::in_place);
  const std::string program = folder->path / "program";
  build.insert(build.end(), {"-o", program});
  if (run_to_end(build) != 0) return Status::bad_input;

  arguments.resize(std::max<std::size_t>(arguments.size(), 1));
  if (is_checked) {
    arguments.front() = program;
    return check({.command = arguments});
  }
  const auto source = std::ranges::find_if(words, [](auto& word) { return word.ends_with(".cu"); });
  arguments.front() = fs::path(*source).replace_extension();
  const int built = open(program.c_str(), O_RDONLY | O_CLOEXEC);
  folder.reset();
  become(std::move(arguments), built);
}

}  // namespace

std::optional<Status> run_for_programs(Words words) {
  const std::string command = words.front();
  words.erase(words.begin());
  const bool asks_for_help = words.size() == 1 && (words[0] == "--help" || words[0] == "-h");
  if (command == "nvcc") {
    words.insert(words.begin(), toolkit_folder() / "bin/nvcc");
    become(std::move(words));
  }
  if (command == "compute-sanitizer") return compute_sanitizer(words);
  if (command == "with" && !asks_for_help) with(std::move(words));
  if (command == "toolkit" && words.empty()) {
    fmt::print("{}\n", toolkit_folder().string());
    return Status::success;
  }
  const bool names_source =
      std::any_of(words.begin(), std::ranges::find(words, "--"),
                  [](const std::string& word) { return word.ends_with(".cu"); });
  if (command == "run" && names_source) return build_and_run(std::move(words));
  return std::nullopt;
}

}  // namespace lanewise::cli
