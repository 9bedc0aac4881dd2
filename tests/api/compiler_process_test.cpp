#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <filesystem>
#include <fstream>
#include <thread>

#include "support/device_test.h"

namespace lanewise {
namespace {

namespace fs = std::filesystem;

int compile_and_run(int value) {
  const Device cpu = Device::cpu();
  const Buffer<int> out = cpu.zeros<int>(1);
  cpu.compile(fmt::format("__global__ void k(int* out) {{ *out = {}; }}", value))
      .kernel("k")
      .launch({}, out);
  return out.download()[0];
}

std::vector<pid_t> own_compilers() {
  std::vector<pid_t> children;
  for (const auto& process : fs::directory_iterator("/proc")) {
    pid_t id = 0, parent = 0;
    std::string name, state;
    std::ifstream(process.path() / "stat") >> id >> name >> state >> parent;
    if (parent == getpid() && name.starts_with("(lanewise-comp")) children.push_back(id);
  }
  return children;
}

std::ptrdiff_t open_descriptors() {
  return std::distance(fs::directory_iterator("/proc/self/fd"), {});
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

TEST(CompilerProcess, IsReplacedIfKilledWhileIdle) {
  ASSERT_EQ(compile_and_run(1), 1);
  ASSERT_FALSE(own_compilers().empty());
  for (const pid_t compiler : own_compilers()) {
    kill(compiler, SIGKILL);
    siginfo_t ignored;
    waitid(P_PID, compiler, &ignored, WEXITED | WNOWAIT);
  }
  EXPECT_EQ(compile_and_run(2), 2);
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
