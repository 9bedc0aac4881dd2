#include "observe/listener.h"

#include "observe/nvtx.h"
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

}  // namespace lanewise::observe
