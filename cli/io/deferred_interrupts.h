#pragma once

#include <array>
#include <csignal>
#include <utility>

namespace lanewise::cli {

// While it lives, Ctrl-C and the like wait, so that they leave no draft of a file behind. A second
// one does not wait.
class DeferredInterrupts {
 public:
  DeferredInterrupts() {
    struct sigaction note{};
    note.sa_handler = [](int signal) { received = signal; };
    note.sa_flags = SA_RESTART | SA_RESETHAND;
    for (auto& [signal, previous] : actions_) sigaction(signal, &note, &previous);
  }
  DeferredInterrupts(const DeferredInterrupts&) = delete;
  DeferredInterrupts& operator=(const DeferredInterrupts&) = delete;
  ~DeferredInterrupts() {
    for (const auto& [signal, previous] : actions_) sigaction(signal, &previous, nullptr);
    if (received != 0) std::raise(received);
  }

 private:
  static inline volatile std::sig_atomic_t received = 0;

  std::array<std::pair<int, struct sigaction>, 3> actions_{
      {{SIGINT, {}}, {SIGTERM, {}}, {SIGHUP, {}}}};
};

}  // namespace lanewise::cli
