#include "measure/chrome_events.h"

#include "core/device_state.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <nlohmann/json.hpp>

namespace lanewise::observe {
namespace {

using Json = nlohmann::ordered_json;

// Viewers count nanoseconds, and nest two spans only if one lies wholly within the other.
double rounded(double microseconds) { return std::round(microseconds * 1000) / 1000; }

Json span(const char* category, const std::string& name, auto track, double start, double end,
          Json arguments) {
  return {{"ph", "X"},
          {"cat", category},
          {"name", name},
          {"pid", track.process},
          {"tid", track.thread},
          {"ts", rounded(start)},
          {"dur", rounded(rounded(end) - rounded(start))},
          {"args", std::move(arguments)}};
}

Json label(const char* what, int process, int thread, const std::string& name) {
  return {
      {"ph", "M"}, {"name", what}, {"pid", process}, {"tid", thread}, {"args", {{"name", name}}}};
}

Json describe(Sample& sample) {
  Json arguments = Json::object();
  if (sample.kind == Kind::launch) {
    const Dim3& grid = sample.config.grid;
    const Dim3& block = sample.config.block;
    arguments["grid"] = {grid.x, grid.y, grid.z};
    arguments["block"] = {block.x, block.y, block.z};
  }
  if (sample.bytes > 0) arguments["bytes"] = sample.bytes;
  const Sample::Outcome& outcome = sample.outcome();
  if (outcome.nested.child_launches > 0)
    arguments["child_launches"] = outcome.nested.child_launches;
  if (outcome.has_failed) arguments["failed"] = true;
  return arguments;
}

}  // namespace

void ChromeEvents::append(const auto& event) {
  if (!text_.empty()) text_ += ",\n";
  text_ += event.dump(-1, ' ', false, Json::error_handler_t::replace);
}

ChromeEvents::Track& ChromeEvents::track(const std::string& process, const char* thread_kind,
                                         int thread) {
  const auto [entry, is_new] = processes_.try_emplace(process, processes_.size() + 1);
  const int number = entry->second;
  if (is_new) append(label("process_name", number, 0, process));
  // Viewers take a thread's number to be unique among all processes.
  const auto [found, is_new_thread] =
      tracks_.try_emplace({number, thread}, number, 100 + tracks_.size());
  if (is_new_thread) {
    append(label("thread_name", number, found->second.thread,
                 fmt::format("{} {}", thread_kind, thread)));
  }
  return found->second;
}

void ChromeEvents::add(const HostSpan& host, int thread, double start, double duration) {
  Json arguments = Json::object();
  if (!host.detail.empty()) arguments["detail"] = host.detail;
  append(span(host.category, host.name, track("host", "thread", thread), start, start + duration,
              std::move(arguments)));
}

void ChromeEvents::add(Sample& sample, double start) {
  Track& stream = track(sample.device.id(), "stream", static_cast<int>(sample.stream_number));
  stream.busy_until = add_within(stream, sample, std::max(start, stream.busy_until), HUGE_VAL);
}

// Each time has its own rounding error, so parts are kept in order and within their whole.
double ChromeEvents::add_within(const Track& stream, Sample& sample, double start, double limit) {
  const Sample::Outcome& outcome = sample.outcome();
  const double end = std::min(limit, start + 1000 * outcome.milliseconds);
  append(span(name_of(sample.kind), sample.name, stream, start, end, describe(sample)));
  double reached = start;
  const auto at = [&](double offset_ms) {
    return std::clamp(start + 1000 * offset_ms, reached, end);
  };
  for (const backend::NestedRound& round : outcome.nested.rounds) {
    const double first = at(round.start_ms);
    reached = std::min(first + 1000 * round.milliseconds, end);
    append(span("nested", fmt::format("depth {}", round.depth), stream, first, reached,
                {{"children", round.children}}));
  }
  for (const auto& step : sample.steps) {
    const double offset = milliseconds_between(sample.start.get(), step->start.get()).value_or(0);
    reached = add_within(stream, *step, at(offset), end);
  }
  return end;
}

std::string ChromeEvents::to_json() const {
  return fmt::format("{{\"displayTimeUnit\":\"ms\",\"traceEvents\":[\n{}\n]}}\n", text_);
}

}  // namespace lanewise::observe
