#include "window/watchdog.h"

#include <pthread.h>

#include <thread>

#include "support/background.h"
#include "support/before_exit.h"
#include "window/window.h"

namespace lanewise::window {
namespace {

// Work is held for at most two of these.
constexpr std::chrono::milliseconds interval{1};

std::atomic<int> holding = 0;
std::atomic<bool> is_awake = false;
std::atomic<bool> is_over = false;

struct Windows {
  std::mutex mutex;
  std::vector<std::weak_ptr<Window>> all;
  std::mutex ticking;
};

// Never destroyed: a program's static objects launch kernels too.
Windows& windows() {
  static auto& instance = *new Windows;
  return instance;
}

std::vector<std::shared_ptr<Window>> list_windows() {
  std::vector<std::shared_ptr<Window>> living;
  const std::scoped_lock lock(windows().mutex);
  for (const auto& each : windows().all) {
    if (auto window = each.lock()) living.push_back(std::move(window));
  }
  return living;
}

void for_each_window(void (*visit)(Window&)) {
  for (const auto& window : list_windows()) {
    try {
      visit(*window);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): a device keeps its fault
    }
  }
}

bool tick() {
  const std::scoped_lock lock(windows().ticking);
  bool is_any_used = false;
  for (const auto& window : list_windows()) is_any_used |= !is_over && window->tick();
  return is_any_used;
}

void keep_watch() {
  block_signals_except_faults();
  while (!is_over) {
    std::this_thread::sleep_for(interval);
    if (tick()) continue;
    is_awake = false;
    if (holding > 0) is_awake = true;
    is_awake.wait(false);
  }
}

void start() {
  call_before_exit([] {
    if (is_over.exchange(true)) return;
    const std::scoped_lock lock(windows().ticking);
    release_all();
    stop_planner();
  });
  pthread_atfork(release_all, nullptr, [] {
    is_over = true;
    std::construct_at(&windows());
  });
  std::thread(keep_watch).detach();
}

}  // namespace

void watch(const std::shared_ptr<Window>& window) {
  const std::scoped_lock lock(windows().mutex);
  if (windows().all.size() == windows().all.capacity())
    std::erase_if(windows().all, std::mem_fn(&std::weak_ptr<Window>::expired));
  windows().all.emplace_back(window);
}

void prepare_for_exit() {
  static std::once_flag once;
  std::call_once(once, start);
}

void note_holding(bool is_holding) {
  holding += is_holding ? 1 : -1;
  if (!is_holding || is_awake || is_awake.exchange(true)) return;
  prepare_for_exit();
  is_awake.notify_one();
}

int count_holding() { return holding; }

void release_all() noexcept {
  if (holding > 0)
    for_each_window([](Window& window) {
      if (window.holds_work()) window.release();
    });
}

void reset_all() noexcept {
  for_each_window([](Window& window) { window.reset(); });
}

bool has_ended() { return is_over.load(std::memory_order_relaxed); }

}  // namespace lanewise::window
