#pragma once

#include "cuda/run/context.h"

namespace lanewise::cuda {

// What dynamic scheduling takes blocks from. Each launch leaves it at zero, so launches that never
// overlap can share one.
class BlockCounter {
 public:
  explicit BlockCounter(Context& context);
  // Waits for the GPU.
  ~BlockCounter();
  BlockCounter(const BlockCounter&) = delete;
  BlockCounter& operator=(const BlockCounter&) = delete;

  void* address() const { return address_; }

 private:
  Context& context_;
  void* address_ = nullptr;
};

}  // namespace lanewise::cuda
