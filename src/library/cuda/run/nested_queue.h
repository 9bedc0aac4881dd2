#pragma once

#include <optional>

#include "cuda/run/children.h"
#include "cuda/run/work_memory.h"

namespace lanewise::cuda {

// The GPU's memory for the nested launches of one stream or graph, which has one parent running at
// a time. It is allocated on first use. For all but the destructor the context is current.
class NestedQueue {
 public:
  explicit NestedQueue(Context& context,
                       WorkMemory::Outgrown outgrown = WorkMemory::Outgrown::released)
      : memory_(context, outgrown) {}

  // Moves the queue if it does not suit the children of `parent`.
  void reserve(const Function& parent);
  // See Children::arguments.
  AlignedBytes arguments(const Function& parent, const std::byte* parents_arguments) const {
    return parent.children->arguments(layout_->place_at(board() + 1), board(), parents_arguments);
  }

  abi::Board* board() const {
    return static_cast<abi::Board*>(memory_.address());
  }  // null before the first use
  std::size_t record_bytes() const { return layout_->record_bytes(); }

 private:
  WorkMemory memory_;  // the board, and then the layout's bytes
  std::optional<nested::Layout> layout_;
  std::size_t argument_bytes_ = 0;
};

}  // namespace lanewise::cuda
