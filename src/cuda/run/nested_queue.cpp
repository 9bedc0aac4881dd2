#include "cuda/run/nested_queue.h"

#include <utility>

namespace lanewise::cuda {

void NestedQueue::reserve(const Function& parent) {
  argument_bytes_ = std::max(argument_bytes_, parent.children->argument_bytes());
  const nested::Layout layout(parent.children->limits(), argument_bytes_);
  if (board_ && layout.fits_in(*layout_)) return;
  release();
  void* address = nullptr;
  const Result result = context_.api.allocate(&address, sizeof(abi::Board) + layout.bytes());
  if (result == Result::out_of_memory) {
    argument_bytes_ = 0;
    layout.fail_to_allocate(parent.name);
  }
  const auto check = [&](Result each) { context_.check(each, "prepare for nested launches"); };
  check(result);
  board_ = static_cast<abi::Board*>(address);
  layout_ = layout;
  check(context_.api.fill(board_, 0, sizeof(abi::Board) + layout.cleared_bytes(), nullptr));
  check(context_.api.stream_synchronize(nullptr));
}

// The driver first waits for the work that may use the memory.
void NestedQueue::release() {
  if (!board_) return;
  const Context::Scope scope(context_);
  context_.api.release(std::exchange(board_, nullptr));
}

}  // namespace lanewise::cuda
