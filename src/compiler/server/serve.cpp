#include "server/serve.h"

#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/thread.h>
#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <vector>

#include "lanewise/error.h"
#include "protocol/channel.h"

namespace lanewise::compiler {
namespace {

using protocol::compiler_socket;
namespace label = protocol::label;

// Clang recurses on the source's nesting. Only the pages that it touches cost memory.
constexpr unsigned stack_bytes = 256 << 20;

protocol::Message answer(const Handlers& handlers, const protocol::Message& request) {
  try {
    return {std::string(label::reply), handlers.at(request.label)(request.body)};
  } catch (const UsageError& error) {
    return {std::string(label::usage_error), error.what()};
  } catch (const CompileError& error) {
    return {std::string(label::compile_error), error.what()};
  } catch (const std::exception& error) {
    return {std::string(label::internal_error), error.what()};
  }
}

[[noreturn]] void report_fatal_error(void*, const char* reason, bool) {
  protocol::send_message(compiler_socket, label::fatal_error, reason);
  _exit(1);
}

// Holding the parent's pipes or locks open would change how its other children behave.
void close_inherited_files() {
  std::vector<int> descriptors;
  std::error_code no_proc;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", no_proc)) {
    descriptors.push_back(std::stoi(entry.path().filename()));
  }
  for (int descriptor : descriptors) {
    if (descriptor > compiler_socket) close(descriptor);
  }
}

// The host may wait for all its children, so the process that it started ends at once.
void leave_parent() {
  if (const pid_t child = fork(); child != 0) _exit(child < 0 ? 1 : 0);
  protocol::send_message(compiler_socket, label::started, std::to_string(getpid()));
}

// Only a parent can ask how a process ended. The handlers serve the calling thread's stack too.
void report_crashes() {
  static std::array<std::string, NSIG> reports;
  static std::array<std::byte, 64 << 10> spare_stack;
  const stack_t stack{.ss_sp = spare_stack.data(), .ss_size = spare_stack.size()};
  sigaltstack(&stack, nullptr);
  struct sigaction action{};
  action.sa_flags = SA_ONSTACK;
  action.sa_handler = [](int signal) {
    send(compiler_socket, reports[signal].data(), reports[signal].size(), MSG_NOSIGNAL);
    _exit(1);
  };
  for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGABRT, SIGTRAP}) {
    reports[signal] = protocol::frame_message(label::crashed, strsignal(signal));
    sigaction(signal, &action, nullptr);
  }
}

void set_up_process() {
  close_inherited_files();
  std::signal(SIGINT, SIG_IGN);  // the parent decides what Ctrl-C means
  const rlimit none{};
  setrlimit(RLIMIT_CORE, &none);
  // Keep freed memory for the next request, rather than fault it in again.
  mallopt(M_ARENA_MAX, 1);
  mallopt(M_MMAP_THRESHOLD, 16 << 20);
  mallopt(M_TRIM_THRESHOLD, 64 << 20);
  llvm::install_fatal_error_handler(report_fatal_error);
  leave_parent();
}

}  // namespace

void serve(const Handlers& handlers) {
  struct stat socket{};
  if (fstat(compiler_socket, &socket) != 0 || !S_ISSOCK(socket.st_mode)) {
    std::fputs("lanewise-compiler is started by the Lanewise library; try `lanewise`\n", stderr);
    _exit(2);
  }
  set_up_process();
  llvm::thread worker(std::optional(stack_bytes), [&] {
    report_crashes();
    while (const auto request = protocol::receive_message(compiler_socket)) {
      const protocol::Message reply = answer(handlers, *request);
      protocol::send_message(compiler_socket, reply.label, reply.body);
    }
  });
  // Watching from here ends the process even in the middle of an endless compile.
  pollfd hangup{.fd = compiler_socket, .events = POLLRDHUP};
  TEMP_FAILURE_RETRY(poll(&hangup, 1, -1));
  _exit(0);
}

}  // namespace lanewise::compiler
