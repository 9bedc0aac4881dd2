#include <unistd.h>

#include "core/device_state.h"
#include "lanewise/metrics.h"
#include "measure/backlog.h"
#include "measure/chrome_events.h"
#include "support/files.h"
#include "support/long_mutex.h"

namespace lanewise {
namespace observe {
namespace {

using namespace std::chrono_literals;
using Microseconds = std::chrono::duration<double, std::micro>;

// One moment on a device's clock and on the host's.
struct Anchor {
  std::shared_ptr<backend::Marker> marker;
  Clock::time_point time;
};

// Ties a device's clock to the host's, through a queue that has no other work.
class DeviceClock {
 public:
  explicit DeviceClock(core::DeviceState& device) : queue_(device.backend().create_queue()) {}

  // The clocks drift apart, and a GPU gives intervals in single precision.
  void refresh() try {
    if (anchor_.marker && Clock::now() - anchor_.time < 1s) return;
    auto marker = queue_->record(true);
    marker->wait();
    anchor_ = {std::move(marker), Clock::now()};
  } catch (const DeviceError&) {
    anchor_ = {};  // the work that follows reports the fault
  }

  const Anchor& anchor() const { return anchor_; }

 private:
  std::unique_ptr<backend::Queue> queue_;
  Anchor anchor_;
};

}  // namespace

class TraceState final : public Listener {
 public:
  bool wants(core::DeviceState& device, Kind kind) override {
    if (kind == Kind::wait) return false;
    const std::scoped_lock lock(mutex_);
    clocks_.try_emplace(&device, device).first->second.refresh();
    return true;
  }
  bool wants_steps() const override { return true; }

  void add_sample(const std::shared_ptr<Sample>& sample) override {
    std::unique_lock lock(mutex_);
    Item item{sample, clocks_.at(&sample->device).anchor(), Clock::now()};
    lock.unlock();
    backlog_.add(std::move(item));
  }

  void add_span(const HostSpan& span) override {
    const std::scoped_lock lock(mutex_);
    const Clock::time_point start = std::max(span.start, began_);
    events_.add(span, gettid(), since_start(start), Microseconds(span.end - start).count());
  }

  std::string to_json() {
    const auto settled = backlog_.settle();
    const std::scoped_lock lock(mutex_);
    return events_.to_json();
  }

 private:
  struct Item {
    std::shared_ptr<Sample> sample;
    Anchor anchor;
    Clock::time_point submitted;  // stands in for the start of work that has no times
  };

  double since_start(Clock::time_point time) const { return Microseconds(time - began_).count(); }

  void digest(const Item& item) {
    Sample& sample = *item.sample;
    const double duration_ms = sample.outcome().milliseconds;
    const auto end_ms = milliseconds_between(item.anchor.marker.get(), sample.end.get());
    const std::scoped_lock lock(mutex_);
    events_.add(sample, end_ms ? since_start(item.anchor.time) + 1000 * (*end_ms - duration_ms)
                               : since_start(item.submitted));
  }

  const Clock::time_point began_ = Clock::now();
  LongMutex mutex_;  // guards the next two, and is taken after the backlog's
  std::map<const core::DeviceState*, DeviceClock> clocks_;
  ChromeEvents events_;
  Backlog<Item> backlog_{[this](const Item& item) { digest(item); }};
};

}  // namespace observe

Trace::Trace() : state_(std::make_shared<observe::TraceState>()) { observe::subscribe(state_); }

std::string Trace::to_json() const { return state_->to_json(); }

void Trace::save(const std::filesystem::path& file) const { write_text(file, to_json()); }

}  // namespace lanewise
