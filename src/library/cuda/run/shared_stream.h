#pragma once

#include <functional>
#include <memory>
#include <mutex>

#include "cuda/run/marker.h"

namespace lanewise::cuda {

// Watches the progress of a stream that another library knows. Asking about a stream that is being
// captured would spoil the capture, so until that ends it counts as busy, and is not waited for.
class SharedStream : public std::enable_shared_from_this<SharedStream> {
 public:
  SharedStream(Context& context, StreamHandle stream) : context_(context), stream_(stream) {}

  // Only until it is given back.
  bool is_captured() const;
  // Whether it is idle. `query` asks the stream itself, and is called only if that is safe.
  bool check(const std::function<bool()>& query);
  // A point after the work so far.
  std::shared_ptr<backend::Marker> mark();
  void wait();
  // From now on an event stands for the stream, which its owner may destroy.
  void give_back() noexcept;

 private:
  class LateMarker;

  // This needs the lock.
  bool record(const Marker& marker);

  Context& context_;
  std::mutex mutex_;
  StreamHandle stream_;
  std::unique_ptr<Marker> end_;
};

}  // namespace lanewise::cuda
