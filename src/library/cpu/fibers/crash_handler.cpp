#include "cpu/fibers/crash_handler.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <ctime>
#include <span>

#include "support/long_mutex.h"

namespace lanewise::cpu {
namespace {

constexpr std::size_t signal_stack_bytes = 256 << 10;

// A handler of the host's may call the one that it replaced, which was ours. So each time that we
// take a signal back we use another function, which remembers another handler to pass it on to.
constexpr std::size_t most_levels = 32;

struct Chain {
  int signal;
  std::atomic<std::size_t> levels = 0;  // in use
  std::array<struct sigaction, most_levels> previous{};
};

// Signal handlers belong to the process.
std::atomic<CrashHandler> kernel_handler = nullptr;
std::atomic<CrashHandler> page_handler = nullptr;
std::array<Chain, 4> chains{{{SIGSEGV}, {SIGBUS}, {SIGILL}, {SIGFPE}}};
LongMutex changing_chains;

void pass_on(const struct sigaction& previous, int signal, siginfo_t* fault, void* context) {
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

template <std::size_t level>
void on_signal(int signal, siginfo_t* fault, void* context) {
  for (const CrashHandler handler : {page_handler.load(), kernel_handler.load()}) {
    if (handler && fault->si_code > 0 && handler(*fault, *static_cast<ucontext_t*>(context)))
      return;
  }
  pass_on(std::ranges::find(chains, signal, &Chain::signal)->previous[level], signal, fault,
          context);
}

constexpr auto own_handlers = []<std::size_t... levels>(std::index_sequence<levels...>) {
  return std::array{&on_signal<levels>...};
}(std::make_index_sequence<most_levels>());

// Puts the present handler in `action`.
bool is_ours(Chain& chain, struct sigaction& action) {
  sigaction(chain.signal, nullptr, &action);
  const auto* own = std::ranges::find(own_handlers, action.sa_sigaction);
  if (own == own_handlers.end()) return false;
  // The host may have put an earlier one of ours back.
  if (const std::size_t levels = own - own_handlers.begin() + 1; chain.levels != levels) {
    chain.levels = levels;
  }
  return true;
}

// Returns whether another had it.
bool take_back(Chain& chain) {
  struct sigaction action;
  if (is_ours(chain, action)) return false;
  const std::scoped_lock lock(changing_chains);
  if (is_ours(chain, action)) return true;
  const std::size_t level = std::min(chain.levels.load(), most_levels - 1);
  chain.previous[level] = action;
  chain.levels = level + 1;
  action = {};
  action.sa_sigaction = own_handlers[level];
  // What is blocked is for the earlier handler to say.
  action.sa_flags = SA_SIGINFO | SA_ONSTACK | SA_NODEFER;
  sigaction(chain.signal, &action, nullptr);
  return true;
}

// True at most once in a few milliseconds.
bool has_clock_ticked() {
  static std::atomic<long> last = 0;
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC_COARSE, &now);
  if (last.load(std::memory_order_relaxed) == now.tv_nsec) return false;
  last = now.tv_nsec;
  return true;
}

std::atomic<bool> looks_once_a_tick = false;

}  // namespace

void set_page_handler(CrashHandler handler) { page_handler = handler; }

void look_for_handlers_once_a_tick() { looks_once_a_tick = true; }

void install_crash_handler(CrashHandler handler) {
  // No launch may start before the first look has ended.
  thread_local bool has_looked = false;
  const bool may_skip = std::exchange(has_looked, true) && looks_once_a_tick;
  if (may_skip && !has_clock_ticked()) return;
  if (kernel_handler.load(std::memory_order_relaxed) != handler) kernel_handler = handler;
  // Each look is a system call. The other signals are rare, and are seldom taken without SIGSEGV.
  if (!take_back(chains.front()) && !may_skip && !has_clock_ticked()) return;
  for (Chain& chain : std::span(chains).subspan(1)) take_back(chain);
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
