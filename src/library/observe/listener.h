#pragma once

// Who is measuring. While nobody is, each hook in the runtime costs one load and one branch.

#include <array>
#include <atomic>
#include <chrono>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include <mutex>
#include <optional>
#include <string_view>
#include "backend/backend.h"

namespace lanewise::observe {

enum class Kind { launch, graph, copy, fill, matmul, library, wait };

inline const char* name_of(Kind kind) {
  return std::array{
      "launch", "graph", "copy", "fill", "matmul", "library", "wait"}[static_cast<std::size_t>(
      kind)];
}

// Something that a stream is given.
struct Work {
  Kind kind = Kind::launch;
  std::string_view name;
  LaunchConfig config;    // of a launch
  std::size_t bytes = 0;  // of a copy or a fill
  backend::Estimate estimate;
};

// Both markers are reached. Empty if one is null, or a fault has cost the GPU its clock.
std::optional<double> milliseconds_between(const backend::Marker* start,
                                           const backend::Marker* end);

// One piece of work between two markers, which the device may not have reached yet.
class Sample {
 public:
  struct Outcome {
    bool has_failed = true;
    double milliseconds = 0;
    backend::NestedCounts nested;  // of this sample's own tally, and not of its steps
  };

  Sample(const Work& work, core::DeviceState& device, std::uint32_t stream_number)
      : kind(work.kind),
        name(work.name),
        config(work.config),
        bytes(work.bytes),
        estimate(work.estimate),
        device(device),
        stream_number(stream_number) {}

  bool is_finished() const { return !end || end->is_reached(); }
  // Waits for the work.
  const Outcome& outcome();

  const Kind kind;
  const std::string name;
  const LaunchConfig config;
  const std::size_t bytes;
  const backend::Estimate estimate;
  core::DeviceState& device;
  const std::uint32_t stream_number;
  const std::chrono::system_clock::time_point submitted = std::chrono::system_clock::now();

  std::shared_ptr<backend::Marker> start;
  std::shared_ptr<backend::Marker> end;  // null if the work was refused
  std::unique_ptr<backend::NestedTally> tally;
  std::vector<std::unique_ptr<Sample>> steps;  // of a graph that ran step by step

 private:
  std::once_flag read_;
  Outcome outcome_;
};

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
