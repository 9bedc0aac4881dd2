#pragma once

// Matrix products with cuBLASLt, which is loaded on first use.

#include <mutex>

#include "backend/product.h"
#include "cache/store.h"
#include "cuda/driver/cublaslt.h"
#include "cuda/run/context.h"
#include "cuda/run/work_memory.h"

namespace lanewise::cuda {

// cuBLASLt on one GPU.
class ProductLibrary {
 public:
  explicit ProductLibrary(Context& context) : context_(context) {}

  // The store remembers the algorithm.
  backend::ProductChoice choose(const backend::Product& product, const std::string& gpu_name,
                                cache::Store& store);

 private:
  Context& context_;
  std::mutex mutex_;
  std::optional<lt::Library> api_;
  lt::Handle handle_ = nullptr;
};

// Submits products that run one after another, and holds the memory that they work in. The context
// is current for `submit` and `capture`.
class ProductRunner {
 public:
  explicit ProductRunner(Context& context,
                         WorkMemory::Outgrown outgrown = WorkMemory::Outgrown::released)
      : context_(context), memory_(context, outgrown) {}

  void submit(const backend::ProductCommand& command, StreamHandle stream, LaunchLog& log);
  // The product's kernels, as a CUDA graph.
  std::shared_ptr<OpaqueGraph> capture(const backend::ProductCommand& command);

 private:
  void* reserve(std::size_t bytes);

  Context& context_;
  WorkMemory memory_;
};

}  // namespace lanewise::cuda
