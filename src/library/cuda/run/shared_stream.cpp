#include "cuda/run/shared_stream.h"

namespace lanewise::cuda {

// Takes its place in the stream at the first chance, which is after any capture.
class SharedStream::LateMarker final : public Marker {
 public:
  explicit LateMarker(std::shared_ptr<SharedStream> shared)
      : Marker(shared->context_, false), shared_(std::move(shared)) {
    place();
  }

  bool is_reached() const override {
    const Marker* placed = place();
    return placed && placed->Marker::is_reached();
  }
  void wait() const override {
    if (const Marker* placed = place()) placed->Marker::wait();
  }

 private:
  const Marker* place() const {
    const std::scoped_lock lock(shared_->mutex_);
    if (!is_placed_ && shared_->end_) return shared_->end_.get();
    is_placed_ = is_placed_ || shared_->record(*this);
    return is_placed_ ? this : nullptr;
  }

  const std::shared_ptr<SharedStream> shared_;
  mutable bool is_placed_ = false;
};

bool SharedStream::check(const std::function<bool()>& query) {
  const std::scoped_lock lock(mutex_);
  if (!stream_) return !end_ || end_->is_reached();
  return !is_captured() && query();
}

std::shared_ptr<backend::Marker> SharedStream::mark() {
  const Context::Scope scope(context_);
  auto marker = std::make_shared<LateMarker>(shared_from_this());
  // A stream that waits for the marker takes its event, so that must be the one recorded.
  const std::scoped_lock lock(mutex_);
  return end_ ? std::shared_ptr<backend::Marker>(shared_from_this(), end_.get()) : marker;
}

void SharedStream::wait() {
  try {
    mark()->wait();
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch)
    // Only a failed GPU refuses an event, and then nothing is left to wait for.
  }
}

void SharedStream::give_back() noexcept {
  const std::scoped_lock lock(mutex_);
  try {
    const Context::Scope scope(context_);
    end_ = std::make_unique<Marker>(context_, false);
    record(*end_);
  } catch (const DeviceError&) {  // NOLINT(bugprone-empty-catch): as above
  }
  stream_ = nullptr;
}

// The legacy stream answers with an error while a stream that it would wait for is captured.
bool SharedStream::is_captured() const {
  const Context::Current current(context_);
  CaptureStatus status = CaptureStatus::none;
  return context_.api.capture_status(stream_, &status) == Result::implicit_capture ||
         status != CaptureStatus::none;
}

bool SharedStream::record(const Marker& marker) {
  if (!stream_) return true;
  if (is_captured()) return false;
  const Context::Scope scope(context_);
  context_.note(marker.record(stream_));
  return true;
}

}  // namespace lanewise::cuda
