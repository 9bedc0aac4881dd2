#include "compiler/serve.h"

#include <llvm/Support/ErrorHandling.h>
#include <llvm/Support/thread.h>
#include <malloc.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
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
