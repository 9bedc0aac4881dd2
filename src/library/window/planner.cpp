#include "window/planner.h"

#include <condition_variable>
#include <deque>
#include <thread>

#include "support/background.h"

namespace lanewise::window {
namespace {

using Clock = std::chrono::steady_clock;

// On the CPU the compiler takes a core from the kernels, so after a while it rests between plans,
// this many times as long as it worked.
constexpr int rest = 9;
constexpr std::chrono::milliseconds time_without_rests{500};
// A program that ends sooner would only lose a core to the compiler.
constexpr std::chrono::milliseconds least_life_for_compiling{50};

class Planner {
 public:
  static Planner& instance() {
    static auto& planner = *new Planner;
    return planner;
  }

  void add(const std::shared_ptr<Order>& order) {
    const std::scoped_lock lock(mutex_);
    if (stop_.stop_requested()) return;
    orders_.emplace_back(order);
    if (!thread_.joinable()) thread_ = std::thread([this] { work(); });
    arrived_.notify_one();
  }

  void stop() {
    std::unique_lock lock(mutex_);
    stop_.request_stop();
    lock.unlock();
    if (thread_.joinable()) thread_.join();
  }

 private:
  void work() {
    block_signals_except_faults();
    Background background{stop_.get_token(), Clock::now() + least_life_for_compiling};
    Background::current = &background;
    std::unique_lock lock(mutex_);
    while (arrived_.wait(lock, background.stop, [&] { return !orders_.empty(); }) &&
           !stop_.stop_requested()) {
      const std::weak_ptr<Order> next = std::move(orders_.front());
      orders_.pop_front();
      lock.unlock();
      if (const auto order = next.lock()) fulfil(*order, background);
      lock.lock();
    }
  }

  void fulfil(Order& order, Background& background) {
    const auto start = std::max(Clock::now(), background.compiles_from);
    order.fulfil();
    const auto end = Clock::now();
    if (end < start || order.pattern.device().properties().kind != DeviceKind::cpu) return;
    time_spent_ += end - start;
    if (time_spent_ > time_without_rests) background.compiles_from = end + rest * (end - start);
  }

  Clock::duration time_spent_{};
  std::mutex mutex_;
  std::condition_variable_any arrived_;
  std::deque<std::weak_ptr<Order>> orders_;
  std::stop_source stop_;
  std::thread thread_;
};

}  // namespace

void Order::fulfil() {
  try {
    plan = std::make_unique<Plan>(pattern);
  } catch (const std::exception& error) {
    failure = error.what();
  }
  is_done = true;
}

void plan_in_background(const std::shared_ptr<Order>& order) { Planner::instance().add(order); }

void stop_planner() { Planner::instance().stop(); }

}  // namespace lanewise::window
