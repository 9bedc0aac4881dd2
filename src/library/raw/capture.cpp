#include "raw/capture.h"

#include <algorithm>
#include <unordered_set>
#include <utility>

namespace lanewise::raw {
namespace {

using backend::StreamKind;

struct Captures {
  std::mutex mutex;
  std::set<Capture*> running;
  std::uint64_t begun = 0;
};

Captures& captures() {
  static auto& instance = *new Captures;
  return instance;
}

std::atomic<bool> is_any_running = false;
thread_local CaptureMode threads_mode = CaptureMode::global;

void add_distinct(std::vector<Node*>& nodes, std::span<Node* const> more) {
  for (Node* node : more) {
    if (std::ranges::count(nodes, node) == 0) nodes.push_back(node);
  }
}

std::unordered_set<const Node*> with_ancestors(std::vector<Node*> pending) {
  std::unordered_set<const Node*> found;
  while (!pending.empty()) {
    const Node* node = pending.back();
    pending.pop_back();
    if (found.insert(node).second)
      pending.insert(pending.end(), node->after.begin(), node->after.end());
  }
  return found;
}

}  // namespace

void Capture::enter(Stream& stream, std::shared_ptr<Capture> capture) {
  capture->streams_.push_back(&stream);
  stream.capture_ = std::move(capture);
  stream.last_nodes_.clear();
  stream.is_captured_ = true;
}

Capture& Capture::active(Stream& stream) {
  require(stream.capture_ != nullptr, Status::illegal_state);
  require(!stream.capture_->is_spoiled_, Status::capture_invalidated);
  return *stream.capture_;
}

void Capture::begin(Stream& stream, CaptureMode mode, std::shared_ptr<Graph> graph,
                    std::span<Node* const> after) {
  require(stream.kind != StreamKind::legacy, Status::capture_unsupported);
  const std::scoped_lock lock(captures().mutex);
  require(!stream.capture_, Status::illegal_state);
  auto capture = std::make_shared<Capture>();
  capture->id_ = ++captures().begun;
  capture->mode_ = mode;
  capture->graph_ = std::move(graph);
  captures().running.insert(capture.get());
  is_any_running = true;
  enter(stream, std::move(capture));
  add_distinct(stream.last_nodes_, after);
}

std::shared_ptr<Graph> Capture::end(Stream& stream) {
  const std::scoped_lock lock(captures().mutex);
  const std::shared_ptr<Capture> capture = stream.capture_;
  require(capture != nullptr, Status::illegal_state);
  require(capture->streams_.front() == &stream, Status::capture_unmatched);
  require(capture->mode_ == CaptureMode::relaxed || capture->thread_ == std::this_thread::get_id(),
          Status::capture_wrong_thread);
  const auto joined = with_ancestors(stream.last_nodes_);
  bool is_joined = true;
  for (Stream* each : std::exchange(capture->streams_, {})) {
    for (const Node* node : each->last_nodes_) is_joined &= joined.contains(node);
    each->is_captured_ = false;
    each->capture_ = nullptr;
  }
  captures().running.erase(capture.get());
  is_any_running = !captures().running.empty();
  std::shared_ptr<Graph> graph = std::move(capture->graph_);
  require(!capture->is_spoiled_, Status::capture_invalidated);
  require(is_joined, Status::capture_unjoined);
  return graph;
}

std::optional<Capture::View> Capture::of(Stream& stream) {
  const std::scoped_lock lock(captures().mutex);
  const Capture* capture = stream.capture_.get();
  if (!capture) return std::nullopt;
  return View{capture->id_, capture->is_spoiled_, capture->graph_, stream.last_nodes_};
}

void Capture::set_last_nodes(Stream& stream, std::span<Node* const> nodes, bool keeps_others) {
  const std::scoped_lock lock(captures().mutex);
  for (const Node* node : nodes) require(&node->graph == active(stream).graph_.get());
  active(stream);
  if (!keeps_others) stream.last_nodes_.clear();
  add_distinct(stream.last_nodes_, nodes);
}

void Capture::add(Stream& stream, Work work, std::any description) {
  const std::scoped_lock lock(captures().mutex);
  Node& node = active(stream).graph_->add(std::move(work), stream.last_nodes_);
  node.description = std::move(description);
  stream.last_nodes_ = {&node};
}

void Capture::record(Stream& stream, Event& event) {
  const std::scoped_lock lock(captures().mutex);
  active(stream);
  event.move_to({.capture = stream.capture_, .nodes = stream.last_nodes_});
}

void Capture::join(Stream& stream, const std::shared_ptr<Capture>& capture,
                   std::span<Node* const> nodes) {
  const std::scoped_lock lock(captures().mutex);
  require(!capture->streams_.empty());
  if (stream.kind == StreamKind::legacy || (stream.capture_ && stream.capture_ != capture)) {
    capture->is_spoiled_ = true;
    throw Refusal{stream.capture_ ? Status::capture_merge : Status::capture_implicit};
  }
  if (!stream.capture_) enter(stream, capture);
  add_distinct(stream.last_nodes_, nodes);
}

void Capture::forbid(Status status,
                     const std::function<bool(const Capture&, const Stream&)>& meets) {
  const std::scoped_lock lock(captures().mutex);
  bool has_met = false;
  for (Capture* capture : captures().running) {
    for (const Stream* stream : capture->streams_) {
      if (meets(*capture, *stream)) has_met = capture->is_spoiled_ = true;
    }
  }
  require(!has_met, status);
}

void Capture::spoil(Stream& stream, Status status) {
  forbid(status, [&](const Capture&, const Stream& each) { return &each == &stream; });
  throw Refusal{status};
}

void Capture::forbid_legacy_stream(const Device& device) {
  if (!is_any_running) return;
  forbid(Status::capture_implicit, [&](const Capture&, const Stream& stream) {
    return &stream.device == &device && stream.kind == StreamKind::blocking;
  });
}

void Capture::forbid_waiting(const Device& device) {
  if (!is_any_running) return;
  forbid(Status::capture_unsupported,
         [&](const Capture&, const Stream& stream) { return &stream.device == &device; });
}

void Capture::forbid_unsafe_call() {
  if (!is_any_running || threads_mode == CaptureMode::relaxed) return;
  forbid(Status::capture_unsupported, [](const Capture& capture, const Stream&) {
    if (capture.thread_ == std::this_thread::get_id()) return capture.mode_ != CaptureMode::relaxed;
    return capture.mode_ == CaptureMode::global && threads_mode == CaptureMode::global;
  });
}

CaptureMode Capture::exchange_mode(CaptureMode mode) { return std::exchange(threads_mode, mode); }

}  // namespace lanewise::raw
