#pragma once

#include "backend/backend.h"
#include "cuda/run/context.h"

namespace lanewise::cuda {

// A CUDA event.
class Marker : public backend::Marker {
 public:
  Marker(Context& context, bool timed);
  ~Marker() override;

  EventHandle event() const { return event_; }
  // The context is current.
  Result record(StreamHandle stream) const { return context_.api.event_record(event_, stream); }

  bool is_reached() const override;
  void wait() const override;
  bool follows_fault() const override;
  double milliseconds_since(const backend::Marker& start) const override;

 private:
  Context& context_;
  EventHandle event_ = nullptr;
};

}  // namespace lanewise::cuda
