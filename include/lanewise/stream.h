#pragma once

#include <memory>
#include <utility>

#include "lanewise/buffer.h"
#include "lanewise/export.h"
#include "lanewise/handle.h"

namespace lanewise {

class Device;
struct Matmul;
struct MatmulBuffers;

/// A point in a stream, reached when the work submitted before it has finished.
class LANEWISE_API Event {
 public:
  bool is_done() const;
  void synchronize() const;

  /// The device's time from `start` to this event. Waits for both.
  double milliseconds_since(const Event& start) const;

 private:
  friend core::Access;
  explicit Event(std::shared_ptr<core::EventState> state) : state_(std::move(state)) {}

  std::shared_ptr<core::EventState> state_;
};

/// A queue of work that runs in order. Different streams are ordered only by events.
class LANEWISE_API Stream {
 public:
  Device device() const;
  /// The cudaStream_t, for other libraries to submit to. Null on the CPU.
  void* native_handle() const;
  /// Whether another library is capturing it into a CUDA graph.
  bool is_captured() const;

  /// Copies between buffers of one size that do not overlap. Pinned buffers reach the host.
  void copy(const AnyBuffer& to, const AnyBuffer& from) const;
  void zero(const AnyBuffer& buffer) const;
  void matmul(const Matmul& product, const MatmulBuffers& buffers) const;

  Event record() const;
  /// Later work on this stream starts after `event`, which must be of the same device.
  void wait(const Event& event) const;

  bool is_idle() const;
  /// Waits for the work so far. Throws a DeviceError if a kernel crashed or failed an assertion.
  void synchronize() const;

  bool operator==(const Stream&) const = default;

 private:
  friend core::Access;
  explicit Stream(std::shared_ptr<core::StreamState> state) : state_(std::move(state)) {}

  std::shared_ptr<core::StreamState> state_;
};

}  // namespace lanewise
