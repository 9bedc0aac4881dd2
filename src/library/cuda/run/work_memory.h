#pragma once

#include <vector>

#include "cuda/run/context.h"

namespace lanewise::cuda {

// A block of the GPU's memory that operations use one after another, and that grows with their
// needs. For all but the destructor the context is current.
class WorkMemory {
 public:
  // What becomes of a block that is replaced. A captured graph goes on using it.
  enum class Outgrown { released, kept };

  WorkMemory(Context& context, Outgrown outgrown) : context_(context), outgrown_(outgrown) {}
  ~WorkMemory() { release(); }
  WorkMemory(const WorkMemory&) = delete;
  WorkMemory& operator=(const WorkMemory&) = delete;

  void* address() const { return address_; }  // null before the first use
  std::size_t bytes() const { return bytes_; }

  // Moves to a new block, which starts with `zero_bytes` of zeros. False if there is no room.
  [[nodiscard]] bool replace(std::size_t bytes, std::size_t zero_bytes);

 private:
  void release();

  Context& context_;
  const Outgrown outgrown_;
  std::vector<void*> blocks_;
  void* address_ = nullptr;
  std::size_t bytes_ = 0;
};

}  // namespace lanewise::cuda
