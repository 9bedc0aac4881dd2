#pragma once

#include <mutex>

#include "cuda/run/nested_queue.h"
#include "cuda/run/product.h"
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

// The memory of its own that the work in one stream needs. Each part is allocated on first use.
struct Workspace {
  Workspace(Context& context, WorkMemory::Outgrown outgrown)
      : nested(context, outgrown), products(context, outgrown), counter(context) {}

  std::mutex mutex;  // held while submitting, since a part may move
  NestedQueue nested;
  ProductRunner products;
  BlockCounter counter;
};

}  // namespace lanewise::cuda
