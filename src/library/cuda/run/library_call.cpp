#include "cuda/run/library_call.h"

namespace lanewise::cuda {

std::shared_ptr<OpaqueGraph> capture_work(Context& context, StreamHandle stream,
                                          const std::function<void()>& submit) {
  constexpr std::string_view action = "capture a library's work";
  context.check(context.api.capture_begin(stream, CaptureMode::relaxed), action);
  std::exception_ptr failure;
  try {
    submit();
  } catch (...) {
    failure = std::current_exception();
  }
  GraphHandle captured = nullptr;
  const Result ended = context.api.capture_end(stream, &captured);
  std::shared_ptr<OpaqueGraph> graph(captured, context.api.graph_destroy);
  if (failure) std::rethrow_exception(failure);
  context.check(ended, action);
  return graph;
}

// A graph that allocates, as cuBLAS does for a workspace, can be neither cloned nor a child.
CapturedCall::CapturedCall(Context& context, std::shared_ptr<OpaqueGraph> graph)
    : context_(context), graph_(std::move(graph)) {
  GraphHandle clone = nullptr;
  fits_in_replay = context.api.graph_clone(&clone, graph_.get()) == Result::success;
  context.check(fits_in_replay
                    ? context.api.graph_destroy(clone)
                    : context.api.graph_instantiate(&executable_, graph_.get(), GraphFlags::none),
                "capture a library's work");
}

CapturedCall::~CapturedCall() {
  const Context::Scope scope(context_);
  if (executable_) context_.api.graph_exec_destroy(executable_);
  graph_ = nullptr;
}

void CapturedCall::launch(StreamHandle stream) const {
  context_.check(context_.api.graph_launch(executable_, stream), "launch a library's work");
}

}  // namespace lanewise::cuda
