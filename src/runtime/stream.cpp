#include "lanewise/stream.h"

#include <fmt/format.h>

#include <bit>

#include "runtime/allocation.h"

namespace lanewise {

class runtime::EventState {
 public:
  const std::shared_ptr<StreamState> stream;
  const std::shared_ptr<backend::Marker> marker;
};

namespace {

using runtime::Access;
using runtime::DeviceState;

void check_device(const DeviceState& expected, const DeviceState& found, std::string_view what) {
  if (&expected == &found) return;
  throw UsageError(fmt::format("the {} belongs to {}, not {}", what, found.id(), expected.id()));
}

runtime::Allocation& check_writable(const DeviceState& device, const AnyBuffer& buffer) {
  if (buffer.is_read_only()) throw UsageError("cannot write to a read-only buffer");
  runtime::Allocation& allocation = *Access::allocation(buffer);
  check_device(device, allocation.device, "destination");
  return allocation;
}

bool overlap(const AnyBuffer& a, const AnyBuffer& b) {
  const auto start = [](const AnyBuffer& x) { return std::bit_cast<std::uintptr_t>(x.address()); };
  return start(a) < start(b) + b.size_bytes() && start(b) < start(a) + a.size_bytes();
}

}  // namespace

bool Event::is_done() const { return state_->marker->is_reached(); }

void Event::synchronize() const {
  state_->marker->wait();
  state_->stream->queue->report_fault();
}

double Event::milliseconds_since(const Event& start) const {
  check_device(state_->stream->device, start.state_->stream->device, "start event");
  start.synchronize();
  synchronize();
  return state_->marker->milliseconds_since(*start.state_->marker);
}

Device Stream::device() const { return state_->device.handle(); }

void Stream::copy(const AnyBuffer& to, const AnyBuffer& from) const {
  if (to.size_bytes() != from.size_bytes()) {
    throw UsageError(fmt::format("cannot copy {} bytes into a buffer of {} bytes",
                                 from.size_bytes(), to.size_bytes()));
  }
  if (to.empty()) return;
  runtime::Allocation& written = check_writable(state_->device, to);
  check_device(state_->device, Access::allocation(from)->device, "source");
  if (overlap(to, from)) throw UsageError("the source and the destination of a copy overlap");
  state_->queue->copy(to.address(), from.address(), to.size_bytes());
  ++written.host_writes;
}

void Stream::zero(const AnyBuffer& buffer) const {
  if (buffer.empty()) return;
  runtime::Allocation& written = check_writable(state_->device, buffer);
  state_->queue->zero(buffer.address(), buffer.size_bytes());
  ++written.host_writes;
}

Event Stream::record() const {
  return Access::wrap<Event>(
      std::make_shared<runtime::EventState>(state_, state_->queue->record(true)));
}

void Stream::wait(const Event& event) const {
  const runtime::EventState& point = Access::state(event);
  check_device(state_->device, point.stream->device, "event");
  state_->queue->wait(point.marker);
}

bool Stream::is_idle() const { return state_->queue->is_idle(); }

void Stream::synchronize() const {
  state_->queue->drain();
  state_->device.timeline().collect();
  state_->queue->report_fault();
}

}  // namespace lanewise
