#include "window/sequence.h"

#include <fmt/ranges.h>

#include "observe/host_range.h"
#include "window/settings.h"
#include "window/watchdog.h"

namespace lanewise::window {
namespace {

// A short sequence must have run more often to be worth a plan.
constexpr std::size_t least_entries_run = 24;
constexpr int most_orders = 4;
// Loading a plan holds up a GPU's launches for some 0.3 ms, which a short loop would not repay.
constexpr std::chrono::milliseconds least_life_on_gpu{4};

std::vector<std::string_view> kernels_of(const Pattern& pattern) {
  std::vector<std::string_view> names;
  for (const Entry& entry : pattern.entries()) {
    const auto* launch = std::get_if<Entry::Launch>(&entry.work);
    if (!launch) continue;
    const std::string& name = launch->outline->kernel->signature().name;
    if (std::ranges::count(names, name) == 0) names.emplace_back(name);
  }
  return names;
}

}  // namespace

void Sequence::expect(core::DeviceState& device, std::span<const Entry> entries) {
  if (is_refused()) return;
  ++runs_;
  if (!pattern_) {
    pattern_.emplace(device, entries);
    if (device.properties().kind == DeviceKind::cuda && mode() != Mode::always)
      plans_from_ = std::chrono::steady_clock::now() + least_life_on_gpu;
    return;
  }
  const Pattern::Fit fit = pattern_->widen(entries);
  if (fit == Pattern::Fit::never)
    return settle(Stage::refused, "stay unfused: their constants can no longer be followed");
  const bool is_due = runs_ * entries.size() >= least_entries_run || mode() == Mode::always;
  if (stage_ == Stage::watched && is_due) stage_ = Stage::due;
  stage_ > Stage::due&& fit == Pattern::Fit::widened ? order_plan() : order_if_due();
}

void Sequence::order_if_due() {
  if (stage_ == Stage::due && std::chrono::steady_clock::now() >= plans_from_) order_plan();
}

void Sequence::order_plan() {
  if (++orders_ > most_orders)
    return settle(Stage::refused, "stay unfused: ever more of their arguments change");
  stage_ = Stage::planned;
  trial_ = {};
  order_ = std::make_shared<Order>(*pattern_);
  if (mode() == Mode::always) return order_->fulfil();
  prepare_for_exit();
  if (!has_ended()) plan_in_background(order_);
}

void Sequence::move_on() {
  order_if_due();
  if (stage_ == Stage::planned && order_->is_done) {
    if (!order_->plan) return settle(Stage::refused, "stay unfused: " + order_->failure);
    stage_ = Stage::tried;
    if (mode() == Mode::always)
      settle(Stage::fused, fmt::format("run as {}", order_->plan->steps()));
  }
  const std::optional<double> gain = stage_ == Stage::tried ? trial_.gain() : std::nullopt;
  if (!gain) return;
  const bool pays = *gain > 1;
  settle(pays ? Stage::fused : Stage::refused,
         fmt::format("{} {}, {:.2f} times as fast", pays ? "run as" : "stay unfused: they ran as",
                     order_->plan->steps(), *gain));
}

void Sequence::settle(Stage stage, std::string_view outcome) {
  if (observe::HostRange range("fusion"); range || is_logging()) {
    const std::string headline = fmt::format("{} launches of {} {}", pattern_->entries().size(),
                                             fmt::join(kernels_of(*pattern_), ", "), outcome);
    const std::string details =
        order_ && order_->is_done && order_->plan ? order_->plan->explain() : "";
    log(headline + details);
    if (range) range.describe(headline, details);
  }
  stage_ = stage;
  if (is_refused()) order_ = nullptr;
}

bool Sequence::is_unsettled() {
  move_on();
  return stage_ < Stage::fused;
}

void Sequence::submit(std::span<const Entry> entries, core::StreamState& stream,
                      const std::function<void()>& unfused) {
  move_on();
  const auto run = [&](bool is_fused) {
    is_fused ? order_->plan->run(*pattern_, entries, stream) : unfused();
  };
  stage_ == Stage::tried ? trial_.run(*stream.queue, run) : run(stage_ == Stage::fused);
}

}  // namespace lanewise::window
