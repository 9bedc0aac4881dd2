#include "cpu/fibers/crash_handler.h"

#include <array>
#include <mutex>

namespace lanewise::cpu {
namespace {

constexpr std::size_t signal_stack_bytes = 256 << 10;

// Signal handlers belong to the process. These are written once, before ours can run.
CrashHandler kernel_handler = nullptr;
std::array<struct sigaction, NSIG> previous_actions;

void pass_on(int signal, siginfo_t* fault, void* context) {
  const struct sigaction& previous = previous_actions[signal];
  const bool was_sent = fault->si_code <= 0;
  if (previous.sa_handler == SIG_IGN && was_sent) return;
  if (previous.sa_handler == SIG_DFL || previous.sa_handler == SIG_IGN ||
      (previous.sa_flags & SA_RESETHAND)) {
    // A real fault happens again on return.
    sigaction(signal, &previous, nullptr);
    if (was_sent) raise(signal);
    return;
  }
  sigset_t blocked = previous.sa_mask;
  if (!(previous.sa_flags & SA_NODEFER)) sigaddset(&blocked, signal);
  pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  if (previous.sa_flags & SA_SIGINFO) return previous.sa_sigaction(signal, fault, context);
  previous.sa_handler(signal);
}

void on_signal(int signal, siginfo_t* fault, void* context) {
  if (fault->si_code > 0 && kernel_handler(*fault, *static_cast<ucontext_t*>(context))) return;
  pass_on(signal, fault, context);
}

}  // namespace

void install_crash_handler(CrashHandler handler) {
  static std::once_flag installed;
  std::call_once(installed, [handler] {
    kernel_handler = handler;
    struct sigaction action{};
    action.sa_sigaction = on_signal;
    // What is blocked is for the earlier handler to say.
    action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
    for (const int signal : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) {
      sigaction(signal, &action, &previous_actions[signal]);
    }
  });
}

SignalStack::SignalStack() {
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  if (!(stack.ss_flags & SS_DISABLE)) return;
  pages_ = Mapping(signal_stack_bytes);
  stack = {.ss_sp = pages_.begin(), .ss_flags = 0, .ss_size = pages_.size()};
  sigaltstack(&stack, nullptr);
}

SignalStack::~SignalStack() {
  stack_t stack{};
  sigaltstack(nullptr, &stack);
  if (!pages_.contains(stack.ss_sp)) return;
  stack.ss_flags = SS_DISABLE;
  sigaltstack(&stack, nullptr);
}

}  // namespace lanewise::cpu
