#include "support/before_exit.h"

#include <unistd.h>

#include <atomic>
#include <cstdlib>

namespace lanewise {
namespace {

struct Action {
  void (*call)();
  const Action* earlier;
};

std::atomic<const Action*> latest = nullptr;

// exit() begins by destroying its thread's own objects.
struct Guard {
  ~Guard() {
    for (const Action* action = latest; action; action = action->earlier) action->call();
  }
};

[[gnu::constructor]] void guard_main_thread() {
  if (gettid() != getpid()) return;
  thread_local const Guard guard;
}

}  // namespace

void call_before_exit(void (*action)()) {
  auto* added = new Action{action, latest};
  while (!latest.compare_exchange_weak(added->earlier, added)) {
  }
  std::atexit(action);
}

}  // namespace lanewise
