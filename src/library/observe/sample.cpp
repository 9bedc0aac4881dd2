#include "observe/sample.h"

namespace lanewise::observe {

std::optional<double> milliseconds_between(const backend::Marker* start,
                                           const backend::Marker* end) try {
  if (!start || !end) return std::nullopt;
  return end->milliseconds_since(*start);
} catch (const DeviceError&) {
  return std::nullopt;
}

const Sample::Outcome& Sample::outcome() {
  if (!end) return outcome_;
  std::call_once(read_, [this] {
    end->wait();
    if (tally) outcome_.nested = tally->read();
    outcome_.has_failed = end->follows_fault() || outcome_.nested.has_failed;
    for (const auto& step : steps) outcome_.has_failed |= step->outcome().has_failed;
    const std::optional<double> time = milliseconds_between(start.get(), end.get());
    outcome_.has_failed |= !time;
    if (!outcome_.has_failed) outcome_.milliseconds = *time;
  });
  return outcome_;
}

}  // namespace lanewise::observe
