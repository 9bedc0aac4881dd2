#pragma once

// Work that comes again and again. It is watched, then planned, then tried, and in the end either
// fused or refused. Until its plan is ready it runs as it was written.

#include <chrono>

#include "window/planner.h"
#include "window/trial.h"

namespace lanewise::window {

// One thread uses it at a time.
class Sequence {
 public:
  // Each run comes here when the program has made it, and later, in the same order, to `submit`.
  void expect(core::DeviceState& device, std::span<const Entry> entries);
  // `unfused` submits the entries as they are.
  void submit(std::span<const Entry> entries, core::StreamState& stream,
              const std::function<void()>& unfused);

  // Whether a later run might go another way than one that is submitted now.
  bool is_unsettled();
  bool is_refused() const { return stage_ == Stage::refused; }

 private:
  enum class Stage { watched, due, planned, tried, fused, refused };

  void order_if_due();
  void order_plan();
  void move_on();
  void settle(Stage stage, std::string_view outcome);

  Stage stage_ = Stage::watched;
  std::optional<Pattern> pattern_;
  std::size_t runs_ = 0;
  int orders_ = 0;
  std::shared_ptr<Order> order_;
  std::chrono::steady_clock::time_point plans_from_;
  Trial trial_;
};

}  // namespace lanewise::window
