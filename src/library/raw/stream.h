#pragma once

#include <any>

#include "raw/work.h"

namespace lanewise::backend {
class Marker;
class Queue;
}  // namespace lanewise::backend

namespace lanewise::window {
class Window;
enum class Pace;
}  // namespace lanewise::window

namespace lanewise::raw {

class Capture;
struct Node;

// CUDA's stream: it may be ordered with the legacy one, and may be captured into a graph.
class LANEWISE_API Stream {
 public:
  Stream(Device& device, backend::StreamKind kind, int priority);

  Device& device;
  const backend::StreamKind kind;
  const int priority;
  const std::uint64_t id;

  // The driver's stream, which other libraries can use. Null on the CPU.
  void* native_handle() const { return native_; }

  // `values` has the address of each argument. This is the hot path, for a stream that is not
  // captured.
  void launch(Function& function, const LaunchConfig& config, const void* const* values);
  // A copy, fill, call, allocation or release. A capture takes any work, and `description`.
  void submit(Work work, std::any description = {}, window::Pace pace = {});
  // Submits a copy or a fill, and waits for it unless only the device could tell.
  void transfer(const Work& work);
  // On a GPU: `enqueue` has one of NVIDIA's libraries put work in the native stream.
  void admit(const char* name, const std::function<void()>& enqueue);

  bool is_idle();
  // It is idle, and the device forgets it.
  void abandon();
  // These throw the device's fault. The first two take the legacy stream's order into account.
  bool query();
  void synchronize();
  void drain();

  bool is_captured() const { return is_captured_; }

 private:
  friend Capture;
  friend Event;
  friend class Executable;

  // Comes before all work that does not go through the window.
  core::StreamState& begin_work(window::Pace pace = {});
  void follow_related_streams(window::Pace pace);
  void follow(Stream& other, window::Pace pace);
  bool hold(const auto&... work);
  void release(window::Pace pace);
  // For a kernel that may watch what other streams store, and so would notice their being fused.
  void note_signal();
  bool may_fuse() const;
  void run(const backend::CopyCommand& copy);
  void run(const backend::FillCommand& fill);
  void run(const HostCall& call);
  void run(const LibraryWork& library);

  void* native_ = nullptr;
  const lanewise::Stream handle_;
  core::StreamState& state_;
  const std::shared_ptr<window::Window> window_;  // null if fusion is off
  std::atomic<bool> has_signalled_ = false;

  std::atomic<bool> is_captured_ = false;
  // Capture's lock guards these.
  std::shared_ptr<Capture> capture_;
  std::vector<Node*> last_nodes_;
};

class LANEWISE_API Event : public std::enable_shared_from_this<Event> {
 public:
  Event(Device& device, bool is_timed) : device(device), is_timed(is_timed) {}

  Device& device;
  const bool is_timed;

  // In a capture these two make its edges, or nodes of their own if they are `external`.
  void record(Stream& stream, bool is_external = false);
  void hold_up(Stream& stream, bool is_external = false);

  bool query();
  void synchronize();
  float milliseconds_since(Event& start);

 private:
  friend Capture;

  struct Point {
    std::shared_ptr<backend::Marker> marker;  // null until it is recorded
    std::shared_ptr<backend::Queue> queue;
    std::shared_ptr<Capture> capture;
    std::vector<Node*> nodes;
    // If it lies behind work that the window holds, its marker comes to be here.
    std::weak_ptr<window::Window> window;
    std::shared_ptr<std::shared_ptr<backend::Marker>> later_marker;
  };

  Point point(window::Pace pace = {});
  Point point_outside_capture(window::Pace pace = {});
  void move_to(Point point);

  std::mutex mutex_;
  Point point_;
};

}  // namespace lanewise::raw
