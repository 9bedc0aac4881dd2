#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <vector>

#include "cuda/driver/driver.h"

namespace lanewise::cuda {

class Context;
struct Workspace;

// What other libraries' CUDA graphs need of ours. Such a graph may be replayed at any time and on
// any stream, so it owns what it has captured.
class Captures {
 public:
  explicit Captures(Context& context) : context_(context) {}

  // Until the graph that `stream` is being captured into, and its executables, are destroyed.
  void keep(StreamHandle stream, std::shared_ptr<const void> resource);
  // For that stream's work in that graph alone.
  std::shared_ptr<Workspace> workspace_for(StreamHandle stream);

  // The driver says that a graph is gone on a thread that may not call it, so this drops the rest.
  void release_ended();

 private:
  Context& context_;
  std::mutex mutex_;
  std::map<std::pair<std::uint64_t, StreamHandle>, std::weak_ptr<Workspace>> workspaces_;
  std::vector<std::shared_ptr<const void>> ended_;
  std::atomic<bool> has_ended_ = false;
};

}  // namespace lanewise::cuda
