#include "lanewise/stream.h"

#include <array>

#include "core/check_usage.h"
#include "core/recorder.h"
#include "core/submit.h"

namespace lanewise {

class core::EventState {
 public:
  const std::shared_ptr<StreamState> stream;
  const std::shared_ptr<backend::Marker> marker;
};

using core::Access;
using core::check_device;
using core::Diversion;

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

void* Stream::native_handle() const { return state_->queue->native_handle(); }

bool Stream::is_captured() const { return state_->queue->is_captured(); }

void Stream::copy(const AnyBuffer& to, const AnyBuffer& from) const {
  core::check_copy(state_->device, to, from);
  if (to.empty()) return;
  if (auto* recorder = Diversion::recorder_for(*state_)) return recorder->add_copy(to, from);
  core::check_has_memory(to);
  core::check_has_memory(from);
  observe::submit(
      *state_, {.kind = observe::Kind::copy, .name = "copy", .bytes = to.size_bytes()},
      [&] { state_->queue->copy({Access::address(to), Access::address(from), to.size_bytes()}); });
  state_->note_submitted(to, {&from, 1});
}

void Stream::zero(const AnyBuffer& buffer) const {
  core::check_fill(state_->device, buffer);
  if (buffer.empty()) return;
  if (auto* recorder = Diversion::recorder_for(*state_)) {
    return recorder->add_fill(buffer, std::array<std::byte, 1>{});
  }
  core::check_has_memory(buffer);
  observe::submit(
      *state_, {.kind = observe::Kind::fill, .name = "fill", .bytes = buffer.size_bytes()},
      [&] { state_->queue->fill({.to = Access::address(buffer), .count = buffer.size_bytes()}); });
  state_->note_submitted(buffer, {});
}

Event Stream::record() const {
  Diversion::forbid(*state_, "record an event");
  return Access::wrap<Event>(
      std::make_shared<core::EventState>(state_, state_->queue->record(true)));
}

void Stream::wait(const Event& event) const {
  const core::EventState& point = Access::state(event);
  check_device(state_->device, point.stream->device, "event");
  Diversion::forbid(*state_, "wait for an event");
  observe::wait(*state_, point.marker);
}

bool Stream::is_idle() const { return state_->queue->is_idle(); }

void Stream::synchronize() const {
  Diversion::forbid(*state_, "wait for the stream");
  state_->queue->drain();
  state_->device.reclaimer().collect();
  state_->queue->report_fault();
}

}  // namespace lanewise
