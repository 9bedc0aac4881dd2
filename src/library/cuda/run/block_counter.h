#pragma once

#include "cuda/run/work_memory.h"

namespace lanewise::cuda {

// What dynamic scheduling takes blocks from. Each launch leaves it at zero, so launches that never
// overlap can share one.
class BlockCounter {
 public:
  explicit BlockCounter(Context& context)
      : context_(context), memory_(context, WorkMemory::Outgrown::kept) {}

  // The context is current.
  void* address() {
    constexpr std::size_t bytes = sizeof(std::uint64_t);
    if (!memory_.address() && !memory_.replace(bytes, bytes)) {
      context_.fail(Result::out_of_memory, "make a counter for blocks");
    }
    return memory_.address();
  }

 private:
  Context& context_;
  WorkMemory memory_;
};

}  // namespace lanewise::cuda
