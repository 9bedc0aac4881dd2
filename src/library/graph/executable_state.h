#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <string>

#include "graph/schedule.h"
#include "lanewise/graph.h"
#include "support/long_mutex.h"

namespace lanewise::graph {

// Holds the current buffers and values, and a schedule that suits them.
class ExecutableState {
 public:
  ExecutableState(Recording recording, const GraphOptions& options);

  core::DeviceState& device() const { return recording_.device(); }
  // In metrics and traces.
  const std::string& name() const { return name_; }

  void set(const Argument::Changing& parameter);
  void bind(const AnyBuffer& original, const AnyBuffer& replacement);
  void run(core::StreamState& stream);

  // The next run, which holds still while this lives.
  struct View {
    std::unique_lock<LongMutex> lock;
    const Recording& recording;
    const Bindings& bindings;
    const Schedule& schedule;
    const std::string& fallback_reason;
  };
  View view();
  // Gives each step of the schedule in view other code.
  void replace_code(const View& view, std::span<core::LoadedVariant* const> variants) {
    current_->replace_code(variants, view.bindings);
  }

 private:
  // Makes the preferred schedule.
  void plan();
  Schedule& current();

  const Recording recording_;
  const std::string name_;
  const bool fuse_;
  std::multimap<std::uintptr_t, std::uint32_t> uses_by_address_;  // as first given

  LongMutex mutex_;
  Bindings bindings_;
  KeptScratch kept_;
  // What the schedules were made from, for the kernels that a later instance may change.
  std::map<const core::KernelState*, const core::Definition*> definitions_;
  std::unique_ptr<Schedule> preferred_;
  std::unique_ptr<Schedule> fallback_;
  Schedule* current_ = nullptr;         // null once the bindings have changed
  Planning plain_ = Planning::unfused;  // for a fallback
  std::string failure_;                 // why the preferred schedule is not what was asked for
  std::string obstacle_;                // why it is not the current one
  std::shared_ptr<backend::Queue> last_queue_;
};

}  // namespace lanewise::graph
