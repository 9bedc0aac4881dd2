#pragma once

#include <chrono>
#include <cstdint>
#include <filesystem>
#include <map>
#include <memory>
#include <string>

#include "lanewise/export.h"

namespace lanewise {

class Device;
class Executable;
class Kernel;

namespace observe {
class MeterState;
class TraceState;
}  // namespace observe

/// The grids that kernels launched, as the device counted and timed them.
struct NestedMetrics {
  std::uint64_t child_launches = 0;  ///< requested by kernels
  std::uint64_t grids_launched = 0;  ///< to run them, after aggregation
  std::uint64_t runtime_calls = 0;   ///< to the device runtime
  double average_depth = 0;          ///< of the children; the host's grid has depth 0
  int max_depth = 0;
  double launch_overhead_ms = 0;
  double synchronization_overhead_ms = 0;
  std::uint64_t launch_bytes = 0;  ///< allocated for the launches
  double efficiency = 100;         ///< the percentage of the time that went to the user's kernels
  std::uint64_t refused_launches = 0;  ///< of those requested: invalid, or past a limit
};

/// Figures of some operations. An operation is a launch by the host, or a run of an executable.
struct Metrics {
  std::chrono::system_clock::time_point timestamp;  ///< of the last one's submission
  std::uint64_t operations = 0;
  std::uint64_t errors = 0;  ///< those that were refused, faulted, or followed a fault
  double total_ms = 0;       ///< on the device, of those that succeeded
  NestedMetrics nested;

  std::uint64_t successes() const { return operations - errors; }
  double average_ms() const {
    return successes() == 0 ? 0 : total_ms / static_cast<double>(successes());
  }
  /// From 0 to 1.
  double success_rate() const {
    return operations == 0 ? 1 : static_cast<double>(successes()) / static_cast<double>(operations);
  }
};

/// While it lives, measures the operations that any thread gives a device.
///
/// Reading waits for those submitted so far, and leaves any fault for the stream to report.
class LANEWISE_API Meter {
 public:
  explicit Meter(const Device& device);

  Metrics total() const;
  /// Kernels of one name count together. A kernel in a graph counts towards the graph.
  Metrics of(const Kernel& kernel) const;
  Metrics of(const Executable& executable) const;
  /// By the kernel's name, or "graph 1" and so on, in the order of their compilation.
  std::map<std::string, Metrics> by_name() const;

  void reset() const;

 private:
  std::shared_ptr<observe::MeterState> state_;
};

/// While it lives, keeps a timeline of the process's compiles, cache hits, copies and launches.
class LANEWISE_API Trace {
 public:
  Trace();

  /// In Chrome's JSON format, which Perfetto opens. These wait for the work submitted so far.
  std::string to_json() const;
  void save(const std::filesystem::path& file) const;

 private:
  std::shared_ptr<observe::TraceState> state_;
};

}  // namespace lanewise
