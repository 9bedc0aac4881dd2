#include "cuda/run/work_memory.h"

#include <utility>

namespace lanewise::cuda {

bool WorkMemory::replace(std::size_t bytes, std::size_t zero_bytes) {
  if (outgrown_ == Outgrown::released) release();
  address_ = nullptr;
  bytes_ = 0;
  const Driver& api = context_.api;
  const auto check = [&](Result result) { context_.check(result, "allocate memory"); };
  void* block = nullptr;
  const Result result = api.allocate(&block, bytes);
  if (result == Result::out_of_memory) return false;
  check(result);
  blocks_.push_back(block);
  if (zero_bytes != 0) {
    // The default stream would spoil the capture of any stream that waits for it.
    const auto stream = context_.create_stream();
    check(api.fill(block, 0, zero_bytes, stream.get()));
    check(api.stream_synchronize(stream.get()));
  }
  address_ = block;
  bytes_ = bytes;
  return true;
}

// The driver first waits for the work that may use the memory.
void WorkMemory::release() {
  for (void* block : std::exchange(blocks_, {})) {
    const Context::Scope scope(context_);
    context_.api.release(block);
  }
}

}  // namespace lanewise::cuda
