#include "cuda/compile/unroll_counted_loops.h"

#include "lanes/unroll_fully.h"
#include "transform/pipeline.h"

namespace lanewise::cuda {

void unroll_counted_loops(llvm::Function& function) {
  constexpr unsigned max_iterations = 8;
  const auto is_short = [](auto&, auto&, unsigned count) { return count <= max_iterations; };
  if (lanes::unroll_fully(function, is_short))
    transform::run_pipeline(function, transform::thread_passes);
}

}  // namespace lanewise::cuda
