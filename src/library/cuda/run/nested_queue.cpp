#include "cuda/run/nested_queue.h"

namespace lanewise::cuda {

void NestedQueue::reserve(const Function& parent) {
  argument_bytes_ = std::max(argument_bytes_, parent.children->argument_bytes());
  const nested::Layout layout(parent.children->limits(), argument_bytes_);
  if (board() && layout.fits_in(*layout_)) return;
  if (!memory_.replace(sizeof(abi::Board) + layout.bytes(),
                       sizeof(abi::Board) + layout.cleared_bytes())) {
    argument_bytes_ = 0;
    layout.fail_to_allocate(parent.name);
  }
  layout_ = layout;
}

}  // namespace lanewise::cuda
