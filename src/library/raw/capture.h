#pragma once

#include <thread>

#include "raw/graph.h"
#include "raw/stream.h"

namespace lanewise::raw {

// Which threads must not allocate, free or wait meanwhile. Numbered as CUDA's.
enum class CaptureMode { global, thread, relaxed };

// The recording of some streams' work into a graph.
class LANEWISE_API Capture {
 public:
  struct View {
    std::uint64_t id;
    bool is_spoiled;
    std::shared_ptr<Graph> graph;
    std::span<Node* const> last_nodes;  // until the stream is used again
  };

  static void begin(Stream& stream, CaptureMode mode, std::shared_ptr<Graph> graph,
                    std::span<Node* const> after);
  static std::shared_ptr<Graph> end(Stream& stream);
  // Empty unless the stream is captured.
  static std::optional<View> of(Stream& stream);
  static void set_last_nodes(Stream& stream, std::span<Node* const> nodes, bool keeps_others);

  // Each of these refuses a call that no capture can hold, and spoils the captures that it meets.
  [[noreturn]] static void spoil(Stream& stream, Status status);
  static void forbid_legacy_stream(const Device& device);
  static void forbid_waiting(const Device& device);
  static void forbid_unsafe_call();
  // For the calling thread.
  static CaptureMode exchange_mode(CaptureMode mode);

 private:
  friend Event;
  friend Stream;

  static void add(Stream& stream, Work work, std::any description);
  static void record(Stream& stream, Event& event);
  static void join(Stream& stream, const std::shared_ptr<Capture>& capture,
                   std::span<Node* const> nodes);
  static void forbid(Status status,
                     const std::function<bool(const Capture&, const Stream&)>& meets);
  static void enter(Stream& stream, std::shared_ptr<Capture> capture);
  static Capture& active(Stream& stream);

  std::uint64_t id_ = 0;
  CaptureMode mode_ = CaptureMode::global;
  std::thread::id thread_ = std::this_thread::get_id();
  std::shared_ptr<Graph> graph_;
  std::vector<Stream*> streams_;  // the first began it; none once it has ended
  bool is_spoiled_ = false;
};

}  // namespace lanewise::raw
