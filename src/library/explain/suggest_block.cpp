// The occupancy query.

#include <algorithm>
#include <cstdlib>

#include "core/check_usage.h"
#include "core/reach.h"
#include "explain/describe.h"

namespace lanewise {
namespace {

// Among sizes that fill the device equally, this one is rarely beaten.
constexpr int usual_block = 256;

}  // namespace

BlockSuggestion Kernel::suggest_block(std::int64_t shared_bytes,
                                      std::int64_t shared_bytes_per_thread) const {
  const DeviceProperties& device = state_->device().properties();
  if (device.kind == DeviceKind::cuda && device.index < 0) {
    throw UsageError("only a GPU that is present knows its occupancy");
  }
  const int bound = signature().max_threads_per_block;
  const int most =
      bound > 0 ? std::min(bound, device.max_threads_per_block) : device.max_threads_per_block;
  const int least = std::min(most, device.warp_size);
  // The code for one size stands for that of the others, which differs only in constants.
  const core::LoadedVariant& variant =
      state_->variant(core::Reach().facts(std::min(most, usual_block)), 1);
  for (const std::int64_t bytes : {shared_bytes, shared_bytes_per_thread}) {
    core::check_shared_memory(device, variant.code(), {.shared_bytes = bytes});
  }
  const auto config_for = [&](int block) {
    return LaunchConfig{1, block, shared_bytes + shared_bytes_per_thread * block};
  };
  core::check_shared_memory(device, variant.code(), config_for(least));

  const auto rank = [](const BlockSuggestion& each) {
    return std::pair(each.occupancy, -std::abs(each.block - usual_block));
  };
  BlockSuggestion best;
  for (int block = least; block <= most; block += device.warp_size) {
    const LaunchConfig config = config_for(block);
    if (variant.code().info.static_shared_bytes + config.shared_bytes > device.max_shared_bytes)
      break;
    const GpuUsage usage = explain::describe(*state_, variant, config)
                               .gpu.value_or(GpuUsage{.blocks_per_processor = 1, .occupancy = 1});
    const BlockSuggestion candidate{block, usage.blocks_per_processor * device.processors,
                                    usage.occupancy};
    if (rank(candidate) > rank(best)) best = candidate;
  }
  return best;
}

}  // namespace lanewise
