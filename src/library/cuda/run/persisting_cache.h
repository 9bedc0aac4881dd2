#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "cuda/run/context.h"

namespace lanewise::cuda {

// The part of a GPU's L2 cache that is set aside for persisting windows. The kernels that ask for
// one share it, and the last of them gives it back.
class PersistingCache {
 public:
  // Null if the GPU has none.
  static std::shared_ptr<PersistingCache> of(Context& context);

  explicit PersistingCache(Context& context);
  ~PersistingCache();

  // A window from `start`, as long as was asked for but within its allocation and the GPU's limit.
  // The context is current.
  AccessWindow open(const void* start, std::optional<int> asked_bytes);

 private:
  Context& context_;
  const std::size_t most_set_aside_;
  const std::size_t longest_window_;
  std::size_t set_aside_before_ = 0;
  std::mutex mutex_;
  std::size_t set_aside_ = 0;
};

}  // namespace lanewise::cuda
