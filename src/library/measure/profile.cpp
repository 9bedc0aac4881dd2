#include "measure/profile.h"

#include <unistd.h>

#include "core/device_state.h"
#include "lanewise/cache.h"
#include "lanewise/metrics.h"
#include "measure/backlog.h"
#include "observe/listener.h"
#include "protocol/profile_report.h"
#include "support/before_exit.h"
#include "support/messages.h"
#include "support/settings.h"

namespace lanewise::observe {
namespace {

const std::string& reports() {
  static const auto& path = *new std::string(setting(protocol::profile_setting));
  return path;
}

class Profile final : public Listener {
 public:
  Profile() {
    if (!setting(protocol::profile_trace_setting).empty()) trace_.emplace();
  }

  bool wants(core::DeviceState&, Kind kind) override { return kind != Kind::wait; }
  bool wants_steps() const override { return true; }
  void add_sample(const std::shared_ptr<Sample>& sample) override { backlog_.add({sample}); }

  void add_span(const HostSpan& span) override {
    const std::scoped_lock lock(mutex_);
    const std::string_view category = span.category;
    if (category == "fusion") report_.fusions.push_back(span.name + span.detail);
    // Plans, and the profile's own estimates, are not code.
    if (span.detail.starts_with(to_string(CacheFormat::data))) return;
    report_.cache_hits += category == "cache" && span.name.starts_with("cache hit");
    if (category != "compile") return;
    ++report_.compilations;
    report_.compile_milliseconds +=
        std::chrono::duration<double, std::milli>(span.end - span.start).count();
  }

  void send() {
    if (getpid() != process_ || has_sent_.exchange(true)) return;
    const std::string trace = trace_ ? trace_->to_json() : "";
    const auto settled = backlog_.settle();
    const std::scoped_lock lock(mutex_);
    for (const auto& [key, row] : rows_) report_.rows.push_back(row);
    report_.trace = trace;
    send_message(reports(), report_);
  }

 private:
  struct Item {
    std::shared_ptr<Sample> sample;
  };

  void add(Sample& sample) {
    for (const auto& step : sample.steps) add(*step);
    const Sample::Outcome& outcome = sample.outcome();
    if (sample.kind == Kind::graph || outcome.has_failed) return;
    protocol::ProfileRow& row =
        rows_
            .try_emplace({&sample.device, sample.kind, sample.name}, sample.device.id(),
                         name_of(sample.kind), sample.name)
            .first->second;
    ++row.count;
    row.milliseconds += outcome.milliseconds;
    const double bytes = sample.estimate.bytes + static_cast<double>(sample.bytes);
    row.bytes += bytes;
    row.bytes_milliseconds += bytes > 0 ? outcome.milliseconds : 0;
    row.float_operations += sample.estimate.float_operations;
    row.float_milliseconds += sample.estimate.float_operations > 0 ? outcome.milliseconds : 0;
    row.child_launches += outcome.nested.child_launches;
    row.max_depth = std::max(row.max_depth, outcome.nested.max_depth);
  }

  const pid_t process_ = getpid();
  std::atomic<bool> has_sent_ = false;
  std::optional<Trace> trace_;
  std::map<std::tuple<const core::DeviceState*, Kind, std::string>, protocol::ProfileRow> rows_;
  Backlog<Item> backlog_{[this](const Item& item) { add(*item.sample); }};
  LongMutex mutex_;  // taken after the backlog's
  protocol::ProfileReport report_;
};

}  // namespace

bool is_profiling() { return !reports().empty(); }

void start_profile() {
  if (!is_profiling()) return;
  static const auto& profile = *new auto(std::make_shared<Profile>());
  static std::once_flag once;
  std::call_once(once, [] {
    subscribe(profile);
    call_before_exit([] { profile->send(); });
  });
}

}  // namespace lanewise::observe
