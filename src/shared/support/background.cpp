#include "support/background.h"

#include <condition_variable>
#include <csignal>
#include <mutex>

#include "lanewise/error.h"

namespace lanewise {

void Background::check() {
  if (current && current->stop.stop_requested()) throw CompileError("the program is ending");
}

void Background::wait_to_compile() {
  if (!current) return;
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any().wait_until(lock, current->stop, current->compiles_from,
                                           [] { return false; });
  check();
}

void block_signals_except_faults() {
  sigset_t signals;
  sigfillset(&signals);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE, SIGPROF}) sigdelset(&signals, fault);
  pthread_sigmask(SIG_SETMASK, &signals, nullptr);
}

}  // namespace lanewise
