#include "cuda/run/marker.h"

namespace lanewise::cuda {

Marker::Marker(Context& context, bool timed) : context_(context) {
  context_.check(
      context_.api.event_create(&event_, timed ? EventFlags::timed : EventFlags::untimed),
      "create an event");
}

Marker::~Marker() {
  const Context::Scope scope(context_);
  context_.api.event_destroy(event_);
}

bool Marker::is_reached() const {
  const Context::Scope scope(context_);
  return context_.note(context_.api.event_query(event_)) != Result::not_ready;
}

void Marker::wait() const {
  const Context::Scope scope(context_);
  context_.note(context_.api.event_synchronize(event_));
}

bool Marker::follows_fault() const {
  const Context::Scope scope(context_);
  return context_.note(context_.api.event_query(event_)) != Result::success;
}

double Marker::milliseconds_since(const backend::Marker& start) const {
  const Context::Scope scope(context_);
  float milliseconds = 0;
  EventHandle first = static_cast<const Marker&>(start).event_;
  context_.check(context_.api.event_elapsed(&milliseconds, first, event_), "time two events");
  return milliseconds;
}

}  // namespace lanewise::cuda
