#pragma once

// Who is measuring. While nobody is, each hook in the runtime costs one load and one branch.

#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "observe/sample.h"

namespace lanewise::observe {

using Clock = std::chrono::steady_clock;

// Counts the listeners, and Nsight if it is attached.
extern std::atomic<int> listener_count;

inline bool is_on() { return listener_count.load(std::memory_order_relaxed) != 0; }

// Something that a thread of the host did.
struct HostSpan {
  const char* category;
  std::string name;
  std::string detail;
  Clock::time_point start;
  Clock::time_point end;
};

// Every method may be called from any thread.
class Listener {
 public:
  Listener() { ++listener_count; }
  Listener(const Listener&) = delete;
  Listener& operator=(const Listener&) = delete;
  virtual ~Listener() { --listener_count; }

  // Called before the work is submitted.
  virtual bool wants(core::DeviceState& device, Kind kind) = 0;
  virtual bool wants_steps() const { return false; }

  virtual void add_sample(const std::shared_ptr<Sample>& sample) = 0;
  virtual void add_span(const HostSpan& /*span*/) {}
};

// It listens until it is destroyed.
void subscribe(const std::shared_ptr<Listener>& listener);

struct Listeners {
  std::vector<std::shared_ptr<Listener>> all;
  std::uint64_t subscriptions = 0;  // ever made
};
Listeners listeners();

}  // namespace lanewise::observe
