#pragma once

#include <memory>
#include <optional>

#include "cuda/run/children.h"

namespace lanewise::cuda {

// The GPU's memory for the nested launches of one stream or graph, which has one parent running at
// a time. It is allocated on first use. For all but the destructor the context is current.
class NestedQueue {
 public:
  explicit NestedQueue(Context& context) : context_(context) {}
  ~NestedQueue() { release(); }
  NestedQueue(const NestedQueue&) = delete;
  NestedQueue& operator=(const NestedQueue&) = delete;

  // Moves the queue if it does not suit the children of `parent`.
  void reserve(const Function& parent);
  // See Children::arguments.
  AlignedBytes arguments(const Function& parent, const std::byte* parents_arguments) const {
    return parent.children->arguments(layout_->place_at(board_ + 1), board_, parents_arguments);
  }

  abi::Board* board() const { return board_; }  // null before the first use
  std::size_t record_bytes() const { return layout_->record_bytes(); }

 private:
  void release();

  Context& context_;
  abi::Board* board_ = nullptr;  // the layout's bytes follow
  std::optional<nested::Layout> layout_;
  std::size_t argument_bytes_ = 0;
};

}  // namespace lanewise::cuda
