#include "kernel_data.h"

#include <algorithm>
#include <random>

namespace lanewise::test {

const KernelInputs& KernelInputs::get() {
  static const KernelInputs inputs = [] {
    std::vector<unsigned> in(RandomKernel::input_size);
    std::ranges::generate(in, std::mt19937());
    return KernelInputs{in, {in.end() - RandomKernel::bytes_size, in.end()}};
  }();
  return inputs;
}

KernelOutputs::KernelOutputs(const RandomKernel& kernel)
    : totals(RandomKernel::totals_size),
      counts(RandomKernel::counts_size),
      weights(RandomKernel::weights_size) {
  const std::int64_t threads = kernel.grid.volume() * kernel.block.volume();
  const auto noise = KernelInputs::get().in.begin() + 1000;
  out.assign(noise, noise + threads * RandomKernel::outputs_per_thread);
  halves.assign(noise, noise + threads * RandomKernel::halves_per_thread);
}

}  // namespace lanewise::test
