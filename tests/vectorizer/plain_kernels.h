#pragma once

#include <memory>
#include <span>

#include "kernel_data.h"

namespace lanewise::test {

// Random kernels as plain C++, built by g++ without optimisation: an oracle that shares nothing
// with Lanewise's compiler, headers or engines. Many at once cost little more than one.
class PlainKernels {
 public:
  explicit PlainKernels(std::span<const RandomKernel> kernels);

  // One of those, with no product fused into a sum.
  KernelOutputs run(const RandomKernel& kernel) const;

 private:
  std::shared_ptr<void> library_;
};

}  // namespace lanewise::test
