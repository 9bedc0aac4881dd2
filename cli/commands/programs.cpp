#include "commands/programs.h"

#include <fcntl.h>
#include <fmt/format.h>

#include <algorithm>

#include "check/check.h"
#include "check/compute_sanitizer.h"
#include "io/process.h"
#include "io/toolkit.h"
#include "lanewise/error.h"

namespace lanewise::cli {
namespace {

namespace fs = std::filesystem;

[[noreturn]] void with(Words command) {
  if (command.empty()) throw UsageError("give a command, as in: lanewise with make");
  offer_toolkit(command);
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
