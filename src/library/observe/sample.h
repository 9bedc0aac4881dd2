#pragma once

#include <chrono>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backend/backend.h"

namespace lanewise::observe {

enum class Kind { launch, graph, copy, fill, matmul, wait };

// Something that a stream is given.
struct Work {
  Kind kind = Kind::launch;
  std::string_view name;
  LaunchConfig config;    // of a launch
  std::size_t bytes = 0;  // of a copy or a fill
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
        device(device),
        stream_number(stream_number) {}

  bool is_finished() const { return !end || end->is_reached(); }
  // Waits for the work.
  const Outcome& outcome();

  const Kind kind;
  const std::string name;
  const LaunchConfig config;
  const std::size_t bytes;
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

}  // namespace lanewise::observe
