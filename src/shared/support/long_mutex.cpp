#include "support/long_mutex.h"

#include <chrono>
#include <thread>
#include <utility>

namespace lanewise {
namespace {

std::atomic<std::uint32_t> generation = 1;  // one more in each child
std::atomic<int> active_threads = 0;        // that hold a mutex and are not waiting
std::atomic<int> forks = 0;                 // in progress
thread_local int held = 0;

void become_active() {
  while (true) {
    ++active_threads;
    const int pending = forks;
    if (pending == 0) return;
    --active_threads;
    forks.wait(pending);
  }
}

}  // namespace

LongMutex::Waiting::Waiting() : held_(std::exchange(held, 0)) {
  if (held_ != 0) --active_threads;
}

LongMutex::Waiting::~Waiting() {
  held = held_;
  if (held_ != 0) become_active();
}

void LongMutex::lock() {
  const std::uint32_t now = generation;
  while (owner_.exchange(now) == now) {
    const Waiting waiting;
    owner_.wait(now);
  }
  if (held++ == 0) become_active();
}

void LongMutex::unlock() {
  if (--held == 0) --active_threads;
  owner_ = 0;
  owner_.notify_one();
}

// A holder may be waiting for the thread that forks, as a callback does for Python's lock.
void LongMutex::before_fork() {
  using namespace std::chrono_literals;
  ++forks;
  const auto deadline = std::chrono::steady_clock::now() + 1s;
  while (active_threads > (held != 0 ? 1 : 0) && std::chrono::steady_clock::now() < deadline) {
    std::this_thread::sleep_for(50us);
  }
}

void LongMutex::after_fork(bool is_child) {
  if (is_child) {
    ++generation;
    active_threads = held != 0 ? 1 : 0;
    forks = 0;
  } else {
    --forks;
    forks.notify_all();
  }
}

}  // namespace lanewise
