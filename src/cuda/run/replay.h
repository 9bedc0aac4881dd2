#pragma once

#include <vector>

#include "backend/replay.h"
#include "cuda/run/context.h"

namespace lanewise::cuda {

// Commands as a CUDA graph, whose independent branches run at once.
class Replay final : public backend::Replay {
 public:
  Replay(Context& context, backend::Commands commands);
  ~Replay() override;

  void update(backend::Commands commands) override;
  // The context is current.
  void launch(StreamHandle stream, LaunchLog& log) const;

 private:
  void build(const std::vector<backend::Command>& commands);
  bool patch(const std::vector<backend::Command>& commands);
  void destroy();

  Context& context_;
  GraphHandle graph_ = nullptr;  // kept because patches name its nodes
  GraphExecHandle executable_ = nullptr;
  std::vector<NodeHandle> nodes_;
  std::vector<const std::string*> kernel_names_;
};

}  // namespace lanewise::cuda
