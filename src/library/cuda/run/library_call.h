#pragma once

#include "backend/library_call.h"
#include "cuda/run/context.h"

namespace lanewise::cuda {

// What `submit` gives the stream, as a graph that has not run. The context is current.
std::shared_ptr<OpaqueGraph> capture_work(Context& context, StreamHandle stream,
                                          const std::function<void()>& submit);

// What one of NVIDIA's libraries submitted.
class CapturedCall final : public backend::LibraryCall {
 public:
  CapturedCall(Context& context, std::shared_ptr<OpaqueGraph> graph);
  ~CapturedCall() override;

  GraphHandle graph() const { return graph_.get(); }
  // For one that fits in no replay. The context is current.
  void launch(StreamHandle stream) const;

 private:
  Context& context_;
  std::shared_ptr<OpaqueGraph> graph_;
  GraphExecHandle executable_ = nullptr;
};

}  // namespace lanewise::cuda
