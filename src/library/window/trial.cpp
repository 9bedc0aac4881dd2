#include "window/trial.h"

namespace lanewise::window {
namespace {

// One unfused run is enough to show so much.
constexpr double clear_gain = 1.25;
constexpr std::size_t most_samples = 9;

}  // namespace

// The first fused run also loads its code, so two come before the first unfused one.
void Trial::run(backend::Queue& queue, const std::function<void(bool)>& submit) {
  if (taken_ == wanted_) return submit(true);
  Sample sample{taken_ == 0 || taken_ % 2 == 1, queue.record(true)};
  submit(sample.is_fused);
  sample.end = queue.record(true);
  unread_.push_back(std::move(sample));
  ++taken_;
}

std::optional<double> Trial::gain() {
  for (; !unread_.empty() && unread_.front().end->is_reached(); unread_.pop_front()) {
    const auto& [is_fused, start, end] = unread_.front();
    if (end->follows_fault()) return 0;
    fastest_[is_fused] = std::min(fastest_[is_fused], end->milliseconds_since(*start));
  }
  if (!unread_.empty() || taken_ < wanted_) return std::nullopt;
  const double gain = fastest_[false] / fastest_[true];
  if (gain > clear_gain || (gain < 1 / clear_gain && wanted_ > 3) || wanted_ == most_samples)
    return gain;
  wanted_ += 2;
  return std::nullopt;
}

}  // namespace lanewise::window
