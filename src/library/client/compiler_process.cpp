#include "client/compiler_process.h"

#include <dlfcn.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <utility>

#include "lanewise/error.h"
#include "protocol/channel.h"
#include "support/background.h"
#include "support/build_id.h"
#include "support/settings.h"

namespace lanewise::protocol {
namespace {

std::filesystem::path find_library() {
  Dl_info found{};
  dladdr(reinterpret_cast<void*>(&find_library), &found);
  std::error_code ignored;  // a wrong path is reported when the compiler fails to start
  return std::filesystem::canonical(found.dli_fname, ignored);
}

// Found at load: the library's path may be relative, and the current directory may change. Never
// destroyed, because other static destructors may still compile.
// NOLINTBEGIN(bugprone-throwing-static-initialization): only if memory is out at load
const auto& folder = *new std::filesystem::path(find_library().parent_path() / "lanewise");
std::string& executable = *new std::string(folder / "lanewise-compiler");
// Also read at load, because an upgrade may replace the files while this code runs.
const std::string& identity = *new std::string(build_id(find_library()) + build_id(executable));
// NOLINTEND(bugprone-throwing-static-initialization)

int spawn(pid_t& id, int socket) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_adddup2(&actions, socket, compiler_socket);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  // The argument only shows, as in `ps`, whose compiler it is.
  std::string host = fmt::format("--host={}", getpid());
  std::array<char*, 3> arguments{executable.data(), host.data(), nullptr};
  const int error = posix_spawn(&id, arguments[0], &actions, nullptr, arguments.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  return error;
}

// If the user closed a standard stream, a new descriptor would take its place and get its output.
int move_past_standard_streams(int descriptor) {
  const int moved = fcntl(descriptor, F_DUPFD_CLOEXEC, compiler_socket + 1);
  close(descriptor);
  return moved;
}

[[noreturn]] void fail_to_start(int error) {
  throw InternalError(fmt::format("cannot start '{}': {}", executable, std::strerror(error)));
}

constexpr std::chrono::milliseconds interval{50};
// Processor time does not depend on the machine's load, but a compiler that is blocked uses none.
constexpr int waiting_per_processor_time = 10;

[[noreturn]] void refuse(const std::string& spent, const char* setting) {
  throw CompileError(fmt::format(
      "the compiler was stopped after using over {}; runaway macros, templates, inlining or "
      "unrolling can cause this, and {} raises the limit",
      spent, setting));
}

}  // namespace

const std::filesystem::path& private_folder() { return folder; }

const std::string& build_identity() { return identity; }

CompilerProcess::CompilerProcess() {
  std::array<int, 2> ends;
  if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) fail_to_start(errno);
  for (int& end : ends) end = move_past_standard_streams(end);
  const int error = ends[0] < 0 || ends[1] < 0 ? EMFILE : spawn(starter_, ends[1]);
  close(ends[1]);
  if (error != 0) {
    close(ends[0]);
    fail_to_start(error);
  }
  socket_ = ends[0];
}

CompilerProcess::~CompilerProcess() {
  // Closing alone would go unnoticed while another process holds a copy of the descriptor.
  if (id_ != 0) shutdown(socket_, SHUT_RDWR);
  close(socket_);
  // A container's first process inherits every orphan.
  if (id_ != 0 && getpid() == 1) TEMP_FAILURE_RETRY(waitpid(id_, nullptr, 0));
}

void CompilerProcess::wait_until_started() {
  if (starter_ == 0) return;
  int status = 0;
  TEMP_FAILURE_RETRY(waitpid(starter_, &status, 0));
  starter_ = 0;
  const std::optional<Message> greeting = receive_message(socket_);
  if (!greeting) {
    throw InternalError(fmt::format("cannot start '{}': {}", executable,
                                    WIFSIGNALED(status)
                                        ? strsignal(WTERMSIG(status))
                                        : fmt::format("exit status {}", WEXITSTATUS(status))));
  }
  id_ = std::stoi(greeting->body);
}

bool CompilerProcess::wait_until_readable(std::chrono::milliseconds patience) const {
  pollfd readable{.fd = socket_, .events = POLLIN};
  return poll(&readable, 1, static_cast<int>(patience.count())) > 0;
}

std::chrono::nanoseconds CompilerProcess::processor_time() const {
  clockid_t clock = 0;
  timespec time{};
  if (clock_getcpuclockid(id_, &clock) == 0) clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + std::chrono::nanoseconds(time.tv_nsec);
}

std::size_t CompilerProcess::resident_bytes() const {
  std::size_t mapped_pages = 0;
  std::size_t resident_pages = 0;
  std::ifstream(fmt::format("/proc/{}/statm", id_)) >> mapped_pages >> resident_pages;
  return resident_pages * getpagesize();
}

CompileBudget::CompileBudget(const CompilerProcess& process)
    : process_(process),
      max_time_(number_setting("LANEWISE_COMPILE_MAX_SECONDS", 60U)),
      max_bytes_(number_setting("LANEWISE_COMPILE_MAX_BYTES", std::size_t{4} << 30)),
      time_at_start_(process.processor_time()) {}

void CompileBudget::wait_for_reply() const {
  // Counting intervals leaves out the time for which the program is suspended.
  for (auto waited = interval; !process_.wait_until_readable(interval); waited += interval) {
    Background::check();
    if (process_.resident_bytes() > max_bytes_) {
      refuse(fmt::format("{} MiB of memory", max_bytes_ >> 20), "LANEWISE_COMPILE_MAX_BYTES");
    }
    if (process_.processor_time() - time_at_start_ > max_time_ ||
        waited > max_time_ * waiting_per_processor_time) {
      refuse(fmt::format("{} s of compile time", max_time_.count()),
             "LANEWISE_COMPILE_MAX_SECONDS");
    }
  }
}

}  // namespace lanewise::protocol
