#include "commands/programs.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "lanewise/error.h"
#include "support/settings.h"

namespace lanewise::cli {
namespace {

namespace fs = std::filesystem;
using Words = std::vector<std::string>;

fs::path toolkit_folder() {
  return fs::read_symlink("/proc/self/exe").parent_path().parent_path() / "lib/lanewise/cuda";
}

std::vector<char*> as_argv(Words& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

[[noreturn]] void fail_to_start(const std::string& program) {
  throw UsageError(fmt::format("cannot run '{}': {}", program, std::strerror(errno)));
}

[[noreturn]] void become(Words words) {
  std::signal(SIGXFSZ, SIG_DFL);
  execvp(words.front().c_str(), as_argv(words).data());
  fail_to_start(words.front());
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
  for (auto word = words.begin(); word != dashes; ++word) {
    if (*word == "--check") {
      setenv("LANEWISE_CHECK", "1", 1);
      setenv("LANEWISE_DEVICE", "cpu", 1);
    } else if (word->starts_with("--device=") || (*word == "--device" && word + 1 != dashes)) {
      setenv("LANEWISE_DEVICE", (*word == "--device" ? *++word : word->substr(9)).c_str(), 1);
    } else {
      build.push_back(*word);
    }
  }
  std::string folder = fs::temp_directory_path() / "lanewise-run-XXXXXX";
  if (!mkdtemp(folder.data())) fail_to_start(folder);
  const std::string program = folder + "/program";
  build.insert(build.end(), {"-o", program});
  const pid_t compiler = fork();
  if (compiler == 0) become(build);
  int status = 1;
  TEMP_FAILURE_RETRY(waitpid(compiler, &status, 0));
  const int built = open(program.c_str(), O_RDONLY | O_CLOEXEC);
  fs::remove_all(folder);
  if (status != 0) return Status::bad_input;

  arguments.resize(std::max<std::size_t>(arguments.size(), 1));
  const auto source = std::ranges::find_if(words, [](auto& word) { return word.ends_with(".cu"); });
  arguments.front() = fs::path(*source).replace_extension();
  std::signal(SIGXFSZ, SIG_DFL);
  fexecve(built, as_argv(arguments).data(), environ);
  fail_to_start(arguments.front());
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
