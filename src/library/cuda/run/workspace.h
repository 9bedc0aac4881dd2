#pragma once

#include <mutex>

#include "cuda/run/block_counter.h"
#include "cuda/run/nested_queue.h"
#include "cuda/run/product.h"

namespace lanewise::cuda {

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
