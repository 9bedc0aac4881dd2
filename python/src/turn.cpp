#include "turn.h"

#include <pthread.h>

#include <atomic>
#include <mutex>
#include <utility>

#include "threads.h"

namespace lanewise::python {
namespace {

using namespace std::chrono_literals;

struct Line {
  std::mutex mutex;
  std::vector<Turn*> turns;
  std::atomic<std::size_t> length = 0;
};

// A forked child has none of the threads that stood in it.
Line& line() {
  static Line* const instance = [] {
    pthread_atfork(nullptr, nullptr, [] { std::construct_at(&line()); });
    return new Line;
  }();
  return *instance;
}

}  // namespace

bool Turn::is_anyones() { return line().length.load(std::memory_order_relaxed) != 0; }

// A signal handler may launch within its own thread's turn, and at exit a daemon's never ends.
bool Turn::may_start() const {
  bool is_earlier = true;
  bool must_yield = false;
  for (const Turn* other : line().turns) {
    is_earlier &= other != this;
    if (other == this || *other->stream_ != *stream_) continue;
    if (other->thread_ == thread_) return true;
    must_yield |= other->has_started_ || (is_earlier && other->is_overdue_);
  }
  return !must_yield || is_exiting();
}

void Turn::begin(const Stream& stream) {
  Line& all = line();
  std::unique_lock lock(all.mutex);
  stream_ = &stream;
  thread_ = reinterpret_cast<const void*>(pthread_self());
  all.turns.push_back(this);
  all.length.store(all.turns.size(), std::memory_order_relaxed);
  has_started_ = may_start();
  if (has_started_) return;
  std::condition_variable called;
  while (true) {
    called_ = &called;
    has_started_ = called.wait_for(lock, is_overdue_ ? 20ms : 1ms, [&] { return may_start(); });
    called_ = nullptr;
    if (has_started_) return;
    is_overdue_ = true;
    if (!is_main_thread()) continue;
    lock.unlock();
    if (const nb::gil_scoped_acquire acquired; PyErr_CheckSignals() != 0) throw nb::python_error();
    lock.lock();
  }
}

void Turn::leave() {
  Line& all = line();
  const std::scoped_lock lock(all.mutex);
  std::erase(all.turns, this);
  all.length.store(all.turns.size(), std::memory_order_relaxed);
  const Stream& freed = *std::exchange(stream_, nullptr);
  for (const Turn* other : all.turns) {
    if (!other->called_ || *other->stream_ != freed) continue;
    other->called_->notify_one();
    return;
  }
}

}  // namespace lanewise::python
