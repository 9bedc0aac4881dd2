#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "lanewise/choices.h"
#include "lanewise/dim3.h"
#include "lanewise/export.h"
#include "lanewise/operation_kind.h"
#include "lanewise/options.h"

namespace lanewise {

/// Everything that can be chosen about a launch. An empty field leaves the choice to the planner,
/// and a device ignores the fields that are for another kind.
struct LANEWISE_API PlanChoices {
  std::optional<Engine> engine;
  std::optional<OptimizationLevel> optimization;
  CodeChoices code;
  DispatchChoices dispatch;
  LaunchHints hints;

  /// The same fields by name, as job files spell them. A bad name or value is a UsageError.
  using Value = std::variant<bool, std::int64_t, std::string>;
  static std::vector<std::string> names();
  void set(std::string_view name, const Value& value);
  /// The fields that are not empty.
  std::vector<std::pair<std::string, Value>> entries() const;

  /// The text form is "lanes=16,streaming_stores=false".
  static PlanChoices parse(std::string_view text);
  std::string to_string() const;

  /// These choices, with their empty fields taken from `defaults`.
  PlanChoices over(const PlanChoices& defaults) const;

  bool operator==(const PlanChoices&) const = default;
};

/// One load, store or atomic operation on global memory.
struct AccessInfo {
  std::string place;    ///< "file:line"
  std::string pointer;  ///< the parameter or variable; empty if it cannot be told
  bool reads = false;
  bool writes = false;
  std::int64_t bytes = 0;  ///< for each thread; 0 if it varies
  AccessPattern pattern = AccessPattern::unknown;
};

/// The work of one launch, read from its code and its arguments. The counts cover all threads.
struct WorkAnalysis {
  OperationKind kind = OperationKind::custom;
  double operations = 0;        ///< in simple instructions
  double float_operations = 0;  ///< a fused multiply-add is two, and a math function is one
  /// False if the data decides how many of those run, so that the count is only a guess.
  bool is_count_known = true;
  double bytes_read = 0;  ///< each byte once; a whole buffer where the data chooses the addresses
  double bytes_written = 0;
  int branches = 0;            ///< in the code
  int divergent_branches = 0;  ///< those at which a block's threads may part
  int barriers = 0;
  std::vector<AccessInfo> accesses;

  double bytes() const { return bytes_read + bytes_written; }
  /// Floating-point operations for each byte.
  double arithmetic_intensity() const { return bytes() > 0 ? float_operations / bytes() : 0; }
};

/// What a launch takes of a GPU, as its driver reports.
struct GpuUsage {
  int registers = 0;             ///< of each thread
  std::int64_t local_bytes = 0;  ///< each thread's stack: arrays and spilled registers
  int blocks_per_processor = 0;  ///< resident at once
  double occupancy = 0;          ///< the share of a multiprocessor's warps that they fill
  int carveout = -1;             ///< the percentage preferred for shared memory; -1 for none
};

/// The block size that keeps the most threads of a kernel running at once.
struct BlockSuggestion {
  int block = 0;         ///< threads
  int least_grid = 0;    ///< how many such blocks fill the device
  double occupancy = 0;  ///< as in GpuUsage; 1 on the CPU
};

/// How a launch runs. `kernel.with(plan.choices)` fixes a kernel to the same plan.
struct LANEWISE_API ExecutionPlan {
  std::string kernel;
  Dim3 grid;   ///< as the device gets it: coarsening shrinks the grid or the block
  Dim3 block;  ///< the work-group size
  std::int64_t shared_bytes = 0;  ///< of each block, static and dynamic together

  PlanChoices choices;    ///< each one that applies here, as it was really made
  PlanChoices requested;  ///< by the user
  PlanChoices tuned;      ///< by an earlier `tune`

  std::string instruction_set;  ///< such as "avx2" or "sm_90"
  /// On the CPU, what can stop and let others go on: "regions" (nothing), "warps" or "threads".
  std::string level;
  bool uses_tensor_cores = false;  ///< as found in the code that runs; never on the CPU
  /// On the CPU, unless `blocks_per_task` was chosen: later tasks are smaller, to balance the load.
  bool tasks_shrink = false;
  /// On the CPU: the time of one block in the kernel's last launch, which sizes the tasks.
  std::optional<double> block_nanoseconds;
  std::optional<GpuUsage> gpu;

  std::optional<WorkAnalysis> analysis;  ///< absent for NVRTC's kernels, which have no IR
  std::vector<Remark> remarks;
  std::vector<IgnoredHint> ignored_hints;

  bool is_vectorized() const { return choices.engine == Engine::vector; }
  bool is_parallel() const { return gpu || choices.dispatch.threads > 1; }

  /// As `lanewise explain` prints it.
  std::string to_string() const;
};

/// A launch's code, as text.
struct Listing {
  std::string ir;        ///< LLVM's, as it went to the code generator
  std::string assembly;  ///< PTX, for a GPU
};

/// What a device achieves on kernels that do nothing else.
struct MachineLimits {
  double gigabytes_per_second = 0;  ///< read plus written, in memory far larger than the caches
  double gigaflops = 0;             ///< single precision
};

class Device;

/// Takes a fraction of a second. The figures are kept in the device's cache for an hour.
LANEWISE_API MachineLimits measure_limits(const Device& device);

}  // namespace lanewise
