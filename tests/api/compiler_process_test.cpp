#include <fmt/format.h>
#include <poll.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <thread>

#include "support/device_test.h"
#include "support/processes.h"

namespace lanewise {
namespace {

using test::open_descriptors;
using test::own_compilers;

int compile_and_run(int value) {
  const Device cpu = Device::cpu();
  const Buffer<int> out = cpu.zeros<int>(1);
  cpu.compile(fmt::format("__global__ void k(int* out) {{ *out = {}; }}", value))
      .kernel("k")
      .launch({}, out);
  return out.download()[0];
}

// Runs `body` in a forked child, and returns its exit status.
int in_child(auto body) {
  const pid_t child = fork();
  if (child == 0) _exit(body());
  int status = 0;
  waitpid(child, &status, 0);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

TEST(CompilerProcess, CrashesAreErrorsAndLeakNothing) {
  ASSERT_EQ(compile_and_run(1), 1);
  const std::ptrdiff_t descriptors = open_descriptors();
  const std::size_t compilers = own_compilers().size();
  for (const char* pragma : {"crash", "llvm_fatal_error"}) {
    EXPECT_THROW(Device::cpu().compile(fmt::format("#pragma clang __debug {}", pragma)),
                 CompileError);
    EXPECT_EQ(compile_and_run(2), 2);
  }
  EXPECT_LE(open_descriptors(), descriptors);
  EXPECT_LE(own_compilers().size(), compilers);
}

TEST(CompilerProcess, IsStoppedPastItsBudgetAndReplaced) {
  std::string endless = "#define A0 1 +\n";
  for (int i = 0; i < 50; ++i) endless += fmt::format("#define A{0} A{1} A{1}\n", i + 1, i);
  endless += "int x = A50 1;";
  for (const auto& [setting, value] : {std::pair("LANEWISE_COMPILE_MAX_SECONDS", "0"),
                                       std::pair("LANEWISE_COMPILE_MAX_BYTES", "1000000")}) {
    setenv(setting, value, 1);
    EXPECT_THAT([&] { Device::cpu().compile(endless); }, test::throws<CompileError>(setting));
    unsetenv(setting);
    EXPECT_EQ(compile_and_run(2), 2);
  }
}

TEST(CompilerProcess, IsReplacedIfKilledWhileIdle) {
  ASSERT_EQ(compile_and_run(1), 1);
  ASSERT_FALSE(own_compilers().empty());
  for (const pid_t compiler : own_compilers()) {
    pollfd ending{.fd = static_cast<int>(syscall(SYS_pidfd_open, compiler, 0)), .events = POLLIN};
    kill(compiler, SIGKILL);
    poll(&ending, 1, 2000);
    close(ending.fd);
  }
  EXPECT_EQ(compile_and_run(2), 2);
}

TEST(CompilerProcess, SaysWhichSignalEndedIt) {
  EXPECT_THAT([] { Device::cpu().compile("#pragma clang __debug crash"); },
              test::throws<CompileError>("crashed (Illegal instruction)"));
}

TEST(CompilerProcess, IsNoChildOfTheHost) {
  EXPECT_EQ(in_child([] { return compile_and_run(1) == 1 && waitpid(-1, nullptr, WNOHANG) < 0; }),
            1);
}

TEST(CompilerProcess, ServesManyThreads) {
  std::vector<std::jthread> threads(6);
  for (int i = 0; i < 6; ++i) threads[i] = std::jthread([i] { EXPECT_EQ(compile_and_run(i), i); });
}

TEST(CompilerProcess, IsNotSharedWithAForkedChild) {
  ASSERT_EQ(compile_and_run(1), 1);
  const std::vector<pid_t> compilers = own_compilers();
  EXPECT_EQ(in_child([] { return compile_and_run(40) + own_compilers().size(); }), 41);
  EXPECT_EQ(compile_and_run(2), 2);
  EXPECT_EQ(own_compilers(), compilers);
}

TEST(CompilerProcess, EndsWithItsParent) {
  // The compiler inherits standard error, so the pipe closes only when it too has ended.
  std::array<int, 2> ends;
  ASSERT_EQ(pipe(ends.data()), 0);
  const int status = in_child([&] {
    dup2(ends[1], STDERR_FILENO);
    return compile_and_run(1) == 1 ? raise(SIGKILL) : 0;
  });
  close(ends[1]);
  char byte = 0;
  EXPECT_EQ(status, -1);
  EXPECT_EQ(read(ends[0], &byte, 1), 0);
  close(ends[0]);
}

}  // namespace
}  // namespace lanewise
