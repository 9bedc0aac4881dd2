#include "io/svg.h"

#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstring>
#include <memory>
#include <utility>

#include "lanewise/error.h"

namespace lanewise::cli {
namespace {

using File = std::unique_ptr<std::FILE, int (*)(std::FILE*)>;

File temporary_file(std::string_view text) {
  File file(std::tmpfile(), std::fclose);
  if (!file || std::fwrite(text.data(), 1, text.size(), file.get()) != text.size() ||
      std::fseek(file.get(), 0, SEEK_SET) != 0) {
    throw UsageError(fmt::format("cannot write a temporary file: {}", std::strerror(errno)));
  }
  return file;
}

void run_dot(std::FILE* input, std::FILE* output) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, fileno(input), STDIN_FILENO);
  posix_spawn_file_actions_adddup2(&actions, fileno(output), STDOUT_FILENO);
  std::string command = "dot";
  std::string format = "-Tsvg";
  const std::array<char*, 3> words{command.data(), format.data(), nullptr};
  pid_t child = 0;
  const int error = posix_spawnp(&child, words[0], &actions, nullptr, words.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) {
    throw UsageError(fmt::format("--svg needs Graphviz's 'dot' on PATH ({}); --dot does not",
                                 std::strerror(error)));
  }
  int status = 0;
  if (waitpid(child, &status, 0) != child || status != 0) {
    throw UsageError("Graphviz's 'dot' failed to draw the graph");
  }
}

}  // namespace

std::string draw_svg(std::string_view dot) {
  const File input = temporary_file(dot);
  const File output = temporary_file("");
  run_dot(input.get(), output.get());
  std::string svg(lseek(fileno(output.get()), 0, SEEK_END), '\0');
  if (std::cmp_not_equal(pread(fileno(output.get()), svg.data(), svg.size(), 0), svg.size())) {
    throw UsageError("cannot read what Graphviz drew");
  }
  return svg;
}

}  // namespace lanewise::cli
