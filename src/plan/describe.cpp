#include "plan/describe.h"

namespace lanewise::runtime {

ExecutionPlan describe_plan(const KernelState& kernel, const LoadedVariant& variant,
                            const LaunchConfig& config) {
  const backend::Code& code = variant.code();
  ExecutionPlan plan{.kernel = kernel.signature().name,
                     .grid = config.grid,
                     .block = config.block,
                     .shared_bytes = config.shared_bytes +
                                     static_cast<std::int64_t>(code.info.static_shared_bytes),
                     .choices = {.engine = code.info.engine},
                     .requested = kernel.requested(),
                     .instruction_set = kernel.device().properties().architecture};
  code.describe(config, plan);
  return plan;
}

}  // namespace lanewise::runtime
