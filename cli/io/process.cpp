#include "io/process.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <cstring>

#include "lanewise/error.h"
#include "support/read_file.h"
#include "support/scope_exit.h"

namespace lanewise::cli {
namespace {

namespace fs = std::filesystem;

std::vector<char*> as_argv(Words& words) {
  std::vector<char*> pointers(words.size() + 1);
  std::ranges::transform(words, pointers.begin(), [](std::string& word) { return word.data(); });
  return pointers;
}

[[noreturn]] void fail_to_start(const std::string& program, int error) {
  throw UsageError(fmt::format("cannot run '{}': {}", program, std::strerror(error)));
}

sigset_t set_of(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  return set;
}

pid_t start(Words& command, const char* output = nullptr) {
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  const sigset_t none = set_of({});
  const sigset_t ignored_here = set_of({SIGXFSZ});
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setsigdefault(&attributes, &ignored_here);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
  posix_spawn_file_actions_t files;
  posix_spawn_file_actions_init(&files);
  if (output) {
    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, output, O_WRONLY | O_CREAT, 0600);
    posix_spawn_file_actions_addopen(&files, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
  }
  pid_t child = 0;
  const int error = posix_spawnp(&child, command.front().c_str(), &files, &attributes,
                                 as_argv(command).data(), environ);
  posix_spawn_file_actions_destroy(&files);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) fail_to_start(command.front(), error);
  return child;
}

}  // namespace

void become(Words command, int program) {
  std::signal(SIGXFSZ, SIG_DFL);
  program < 0 ? execvp(command.front().c_str(), as_argv(command).data())
              : fexecve(program, as_argv(command).data(), environ);
  fail_to_start(command.front(), errno);
}

int run_to_end(Words command, const std::function<void()>& meanwhile) {
  const sigset_t awaited = set_of({SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT});
  sigset_t before;
  pthread_sigmask(SIG_BLOCK, &awaited, &before);
  const ScopeExit restore([&] { pthread_sigmask(SIG_SETMASK, &before, nullptr); });
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = start(command);
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    const timespec pause{0, 20'000'000};
    siginfo_t received{};
    const int signal = sigtimedwait(&awaited, &received, &pause);
    // A terminal has sent its own to the child too.
    if (signal > 0 && signal != SIGCHLD && received.si_code != SI_KERNEL) kill(child, signal);
    if (meanwhile) meanwhile();
  }
  return WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status);
}

std::string output_of(Words command) {
  const TemporaryFolder folder;
  const fs::path output = folder.path / "output";
  const pid_t child = start(command, output.c_str());
  int status = 1;
  TEMP_FAILURE_RETRY(waitpid(child, &status, 0));
  if (status != 0) throw UsageError(fmt::format("'{}' failed", command.front()));
  return read_file(output);
}

TemporaryFolder::TemporaryFolder() {
  std::string name = fs::absolute(fs::temp_directory_path()) / "lanewise-XXXXXX";
  if (!mkdtemp(name.data()))
    throw UsageError(fmt::format("cannot create '{}': {}", name, std::strerror(errno)));
  path = name;
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  fs::remove_all(path, ignored);
}

}  // namespace lanewise::cli
