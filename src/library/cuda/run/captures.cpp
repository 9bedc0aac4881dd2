#include "cuda/run/captures.h"

#include "cuda/run/workspace.h"

namespace lanewise::cuda {
namespace {

struct Capture {
  Capture(const Driver& api, StreamHandle stream) {
    api.capture_info(stream, &status, &id, &graph, nullptr, nullptr);
  }

  CaptureStatus status = CaptureStatus::none;
  std::uint64_t id = 0;
  GraphHandle graph = nullptr;
};

}  // namespace

void Captures::keep(StreamHandle stream, std::shared_ptr<const void> resource) {
  release_ended();
  const Context::Scope scope(context_);
  const Driver& api = context_.api;
  const Capture capture(api, stream);
  if (capture.status != CaptureStatus::active) return;

  using Kept = std::pair<Captures*, std::shared_ptr<const void>>;
  const auto hand_back = [](void* object) {
    const std::unique_ptr<Kept> kept(static_cast<Kept*>(object));
    const std::scoped_lock lock(kept->first->mutex_);
    kept->first->ended_.push_back(std::move(kept->second));
    kept->first->has_ended_ = true;
  };
  const auto check = [&](Result result) { context_.check(result, "add to a CUDA graph"); };
  UserObjectHandle object = nullptr;
  check(api.user_object_create(&object, new Kept(this, std::move(resource)), hand_back, 1,
                               UserObjectFlags::no_destructor_sync));
  check(api.graph_retain(capture.graph, object, 1, RetainFlags::move));
}

std::shared_ptr<Workspace> Captures::workspace_for(StreamHandle stream) {
  const std::pair key(Capture(context_.api, stream).id, stream);
  std::unique_lock lock(mutex_);
  std::erase_if(workspaces_, [](const auto& each) { return each.second.expired(); });
  if (std::shared_ptr<Workspace> known = workspaces_[key].lock()) return known;
  auto workspace = std::make_shared<Workspace>(context_, WorkMemory::Outgrown::kept);
  workspaces_[key] = workspace;
  lock.unlock();
  keep(stream, workspace);
  return workspace;
}

void Captures::release_ended() {
  if (!has_ended_.load(std::memory_order_relaxed)) return;
  std::vector<std::shared_ptr<const void>> ended;  // outlives the lock
  const std::scoped_lock lock(mutex_);
  ended_.swap(ended);
  has_ended_ = false;
}

}  // namespace lanewise::cuda
