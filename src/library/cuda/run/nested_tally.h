#pragma once

#include <functional>
#include <memory>

#include "backend/nested_counts.h"
#include "cuda/run/nested_queue.h"

namespace lanewise::cuda {

// Counts the nested launches of one stream's work.
class Tallies {
 public:
  explicit Tallies(Context& context);

  // Has the GPU count what `submit` puts in the stream. The context is current.
  std::unique_ptr<backend::NestedTally> count(const NestedQueue& queue, StreamHandle stream,
                                              const std::function<void()>& submit) const;

 private:
  class Slots;
  class Tally;

  Context& context_;
  std::shared_ptr<Slots> slots_;
};

}  // namespace lanewise::cuda
