#include "observe/listener.h"

#include "observe/host_range.h"
#include "support/fork_safe_mutex.h"

namespace lanewise::observe {
namespace {

struct Registry {
  // A child process cannot wait for its parent's work.
  ForkSafeMutex mutex{[this] { subscribed.clear(); }};
  std::vector<std::weak_ptr<Listener>> subscribed;
  std::uint64_t subscriptions = 0;
};

Registry& registry() {
  static Registry& registry = *new Registry;
  return registry;
}

}  // namespace

std::atomic<int> listener_count = is_nvtx_tool_attached() ? 1 : 0;

void subscribe(const std::shared_ptr<Listener>& listener) {
  auto& [mutex, subscribed, subscriptions] = registry();
  const std::scoped_lock lock(mutex);
  std::erase_if(subscribed, [](const auto& each) { return each.expired(); });
  subscribed.push_back(listener);
  ++subscriptions;
}

Listeners listeners() {
  auto& [mutex, subscribed, subscriptions] = registry();
  const std::scoped_lock lock(mutex);
  Listeners alive{.subscriptions = subscriptions};
  for (const auto& each : subscribed) {
    if (auto listener = each.lock()) alive.all.push_back(std::move(listener));
  }
  return alive;
}

std::optional<double> milliseconds_between(const backend::Marker* start,
                                           const backend::Marker* end) try {
  if (!start || !end) return std::nullopt;
  return end->milliseconds_since(*start);
} catch (const DeviceError&) {
  return std::nullopt;
}

const Sample::Outcome& Sample::outcome() {
  if (!end) return outcome_;
  std::call_once(read_, [this] {
    end->wait();
    if (tally) outcome_.nested = tally->read();
    outcome_.has_failed = end->follows_fault() || outcome_.nested.has_failed;
    for (const auto& step : steps) outcome_.has_failed |= step->outcome().has_failed;
    const std::optional<double> time = milliseconds_between(start.get(), end.get());
    outcome_.has_failed |= !time;
    if (!outcome_.has_failed) outcome_.milliseconds = *time;
  });
  return outcome_;
}

}  // namespace lanewise::observe
