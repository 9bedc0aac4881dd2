#include "cuda/run/block_counter.h"

namespace lanewise::cuda {

BlockCounter::BlockCounter(Context& context) : context_(context) {
  const Context::Scope scope(context_);
  const Driver& api = context_.api;
  const auto check = [&](Result result) { context_.check(result, "make a counter for blocks"); };
  check(api.allocate(&address_, sizeof(std::uint64_t)));
  check(api.fill(address_, 0, sizeof(std::uint64_t), nullptr));
  check(api.stream_synchronize(nullptr));
}

// The driver first waits for the work that may use the memory.
BlockCounter::~BlockCounter() {
  const Context::Scope scope(context_);
  context_.api.release(address_);
}

}  // namespace lanewise::cuda
