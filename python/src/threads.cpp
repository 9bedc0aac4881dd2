#include "threads.h"

#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <thread>

#include <csignal>
#include "recording.h"

namespace lanewise::python {
namespace {

using namespace std::chrono_literals;

// Objects whose last owner has gone, in a stack that needs no lock and so survives a fork.
struct Dropped {
  PyObject* object;
  Dropped* next;
};
std::atomic<Dropped*> dropped = nullptr;
std::atomic<bool> has_begun_exit = false;

int release_dropped(void* /*unused*/ = nullptr) {
  if (!dropped.load(std::memory_order_relaxed)) return 0;
  for (Dropped* each = dropped.exchange(nullptr); each;) {
    const std::unique_ptr<Dropped> entry(std::exchange(each, each->next));
    Py_DECREF(entry->object);
  }
  return 0;
}

void drop(PyObject* object) {
  if (has_begun_exit) return;
  auto* entry = new Dropped{object, nullptr};
  Dropped* top = dropped;
  do entry->next = top;
  while (!dropped.compare_exchange_weak(top, entry));
  if (!top) Py_AddPendingCall(release_dropped, nullptr);
}

// A thread that waits in the main thread's place. On the CPU, whoever waits also runs blocks, and
// could not leave them when a signal comes.
class WaitingThread {
 public:
  static void run(std::function<void()> wait) {
    static auto& spare = *new std::shared_ptr<WaitingThread>;
    std::shared_ptr<WaitingThread> waiting_thread = std::move(spare);
    if (!waiting_thread || waiting_thread->process_ != getpid()) waiting_thread = start();
    waiting_thread->update([&] { waiting_thread->wait_ = std::move(wait); });
    while (!without_gil([&] { return waiting_thread->finishes_within(20ms); })) {
      if (PyErr_CheckSignals() == 0) continue;
      if (PyErr_ExceptionMatches(PyExc_KeyboardInterrupt)) {
        without_gil([&] { waiting_thread->stop_kernels(); });
      }
      waiting_thread->update([&] { waiting_thread->is_dismissed_ = true; });
      throw nb::python_error();
    }
    const std::exception_ptr failure = std::exchange(waiting_thread->failure_, nullptr);
    spare = std::move(waiting_thread);
    if (failure) std::rethrow_exception(failure);
  }

 private:
  static std::shared_ptr<WaitingThread> start() {
    auto waiting_thread = std::make_shared<WaitingThread>();
    std::thread([waiting_thread] { waiting_thread->serve(); }).detach();
    return waiting_thread;
  }

  void update(const std::function<void()>& change) {
    std::unique_lock lock(mutex_);
    change();
    lock.unlock();
    changed_.notify_one();
  }

  bool finishes_within(std::chrono::milliseconds time) {
    std::unique_lock lock(mutex_);
    return changed_.wait_for(lock, time, [&] { return !wait_; });
  }

  // The wait takes their error. It may also be for a GPU, or behind another thread's kernel.
  void stop_kernels() {
    for (int attempt = 0; attempt < 100; ++attempt) {
      Submitter::current().stop_kernels();
      if (finishes_within(2ms)) return;
    }
  }

  void serve() {
    while (true) {
      std::unique_lock lock(mutex_);
      changed_.wait(lock, [&] { return wait_ || is_dismissed_; });
      if (!wait_) return;
      lock.unlock();
      try {
        wait_();
      } catch (...) {
        failure_ = std::current_exception();
      }
      update([&] { wait_ = nullptr; });
    }
  }

  const pid_t process_ = getpid();
  std::mutex mutex_;
  std::condition_variable changed_;
  std::function<void()> wait_;
  std::exception_ptr failure_;
  bool is_dismissed_ = false;
};

// A GPU's driver spins too, and a short wait should not pay for waking two threads.
bool ends_soon(const Device& device, const auto& is_done) {
  if (device.kind() == DeviceKind::cpu) return is_done();
  const auto deadline = std::chrono::steady_clock::now() + 20ms;
  while (!is_done()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
  }
  return true;
}

void wait_interruptibly(const Device& device, const auto& is_done, const auto& wait,
                        nb::handle in_use = nb::none()) {
  // Only the main thread takes signals, and only this thread knows that it must refuse to wait.
  const bool waits_here = !is_main_thread() || Recording::innermost();
  {
    const ReleasedGil released;
    if (waits_here || ends_soon(device, is_done)) return wait();
  }
  WaitingThread::run(
      [wait, kept = keep(in_use), self = Submitter::current()] { self.act_for(wait); });
}

struct sigaction pythons_action;
std::optional<Submitter> main_submitter;
std::atomic<bool> is_main_launching = false;

void on_ctrl_c(int signal) {
  pythons_action.sa_handler(signal);
  if (is_main_launching) main_submitter->stop_kernels();
}

// A handler of the user's own may want the work to finish, and one that is set later replaces this.
void follow_pythons_handler() {
  main_submitter = Submitter::current();
  const nb::module_ signal = nb::module_::import_("signal");
  if (!signal.attr("getsignal")(SIGINT).is(signal.attr("default_int_handler"))) return;
  sigaction(SIGINT, nullptr, &pythons_action);
  struct sigaction action = pythons_action;
  if ((action.sa_flags & SA_SIGINFO) || action.sa_handler == SIG_DFL ||
      action.sa_handler == SIG_IGN)
    return;
  action.sa_handler = on_ctrl_c;
  sigaction(SIGINT, &action, nullptr);
}

}  // namespace

StopsOnCtrlC::StopsOnCtrlC() {
  if (!is_main_thread()) return;
  if (!main_submitter) follow_pythons_handler();
  is_main_launching.store(true, std::memory_order_release);
}

StopsOnCtrlC::~StopsOnCtrlC() {
  if (is_main_thread()) is_main_launching.store(false, std::memory_order_release);
}

ReleasedGil::~ReleasedGil() {
  try {
    PyEval_RestoreThread(state_);
  } catch (...) {
    // An exiting interpreter ends a daemon thread by unwinding it, which no destructor may do.
    while (true) pause();
  }
  release_dropped();
}

std::shared_ptr<const void> keep(nb::handle object) {
  release_dropped();
  return std::shared_ptr<PyObject>(object.inc_ref().ptr(), drop);
}

void stop_dropping_objects() { has_begun_exit = true; }

bool is_main_thread() {
  static thread_local const bool is_main = gettid() == getpid();
  return is_main;
}

void wait_for(const Stream& stream, nb::handle in_use) {
  wait_interruptibly(
      stream.device(), [&] { return stream.is_idle(); }, [stream] { stream.synchronize(); },
      in_use);
}

void wait_for(const Device& device) {
  wait_interruptibly(device, [&] { return device.is_idle(); }, [device] { device.synchronize(); });
}

void wait_for(const Event& event, const Device& device) {
  wait_interruptibly(device, [&] { return event.is_done(); }, [event] { event.synchronize(); });
}

}  // namespace lanewise::python
