#pragma once

#include <map>
#include <vector>

#include "backend/replay.h"
#include "cuda/run/context.h"
#include "cuda/run/nested_queue.h"
#include "cuda/run/product.h"
#include "cuda/run/workspace.h"

namespace lanewise::cuda {

// Commands as a CUDA graph, whose independent branches run at once.
class Replay final : public backend::Replay {
 public:
  Replay(Context& context, backend::Commands commands);
  ~Replay() override;

  void update(backend::Commands commands) override;
  void describe(std::size_t launch, ExecutionPlan& plan) const override;
  // The context is current.
  void launch(StreamHandle stream, LaunchLog& log) const;
  // Its parents share it, because each waits for all other work.
  const NestedQueue& nested() const { return nested_; }

 private:
  void* counter_for(std::size_t node, const backend::LaunchCommand& launch);
  void build(const std::vector<backend::Command>& commands);
  bool patch(const std::vector<backend::Command>& commands);
  void destroy();
  NodeHandle add_children(NodeHandle parent, const Children& children, const AlignedBytes& setup);
  std::shared_ptr<OpaqueGraph> capture(std::size_t index, const backend::ProductCommand& product);

  Context& context_;
  GraphHandle graph_ = nullptr;  // kept because patches name its nodes
  GraphExecHandle executable_ = nullptr;
  std::map<std::size_t, BlockCounter> counters_;
  std::vector<NodeHandle> launch_nodes_;
  std::vector<NodeHandle> nodes_;
  std::map<std::size_t, ProductRunner> products_;  // by command, since branches run at once
  std::vector<const std::string*> kernel_names_;
  NestedQueue nested_{context_};
};

}  // namespace lanewise::cuda
