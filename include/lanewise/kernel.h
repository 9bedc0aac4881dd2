#pragma once

#include <array>
#include <concepts>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <utility>

#include "lanewise/argument.h"
#include "lanewise/cache_key.h"
#include "lanewise/dim3.h"
#include "lanewise/export.h"
#include "lanewise/handle.h"
#include "lanewise/options.h"
#include "lanewise/plan.h"
#include "lanewise/signature.h"
#include "lanewise/stream.h"

namespace lanewise {

/// What CUDA writes between <<< and >>>.
struct LaunchConfig {
  Dim3 grid;
  Dim3 block;
  std::int64_t shared_bytes = 0;  ///< dynamic shared memory
  bool cooperative = false;       ///< all blocks are resident at once, so the grid may synchronise

  bool operator==(const LaunchConfig&) const = default;
};

/// The code that a launch runs.
struct CodeInfo {
  Engine engine = Engine::native;
  std::string reason;  ///< why the CPU runs it warp by warp or on fibers, with the source line
  std::size_t static_shared_bytes = 0;
  CacheKey cache_key;           ///< of the entry that holds this code
  int registers = 0;            ///< of each thread, on a GPU
  std::size_t local_bytes = 0;  ///< each thread's stack, on a GPU
};

/// A launch that is checked and compiled, to run any number of times. It keeps its buffers alive.
class LANEWISE_API Launch {
 public:
  /// Submits it to the device's default stream, or to `stream`.
  void run() const;
  void run(const Stream& stream) const;

  const CodeInfo& code() const;

  /// How it will run. The first call analyses the kernel, which running it never needs.
  ExecutionPlan plan() const;
  /// Compiles it again, to keep the text.
  Listing listing() const;

 private:
  friend core::Access;
  explicit Launch(std::shared_ptr<core::BoundLaunch> state) : state_(std::move(state)) {}

  std::shared_ptr<core::BoundLaunch> state_;
};

/// A __global__ function of a program.
///
/// Code is compiled at the first launch with each block shape, and again if the buffers begin to
/// overlap or lose their alignment, or for a GPU's first large grid; never for other numbers.
class LANEWISE_API Kernel {
 public:
  Device device() const;
  const Signature& signature() const;
  const std::string& name() const { return signature().name; }

  /// The same kernel, with the choices that are set taken out of the planner's hands.
  Kernel with(const PlanChoices& choices) const;
  Kernel with(std::string_view choices) const { return with(PlanChoices::parse(choices)); }

  /// Checks the shape and the arguments, and submits the kernel without waiting for it.
  template <std::convertible_to<Argument>... Values>
  void launch(const LaunchConfig& config, const Values&... values) const {
    launch(config, Arguments(pack(values...)));
  }
  template <std::convertible_to<Argument>... Values>
  void launch(const Stream& stream, const LaunchConfig& config, const Values&... values) const {
    launch(stream, config, Arguments(pack(values...)));
  }

  /// Checks and compiles as `launch` does, but runs nothing.
  template <std::convertible_to<Argument>... Values>
  Launch prepare(const LaunchConfig& config, const Values&... values) const {
    return prepare(config, Arguments(pack(values...)));
  }

  /// The same three, for arguments that are built at run time.
  using Arguments = std::span<const Argument>;
  void launch(const LaunchConfig& config, Arguments arguments) const;
  void launch(const Stream& stream, const LaunchConfig& config, Arguments arguments) const;
  Launch prepare(const LaunchConfig& config, Arguments arguments) const;

  /// Compiles for a block shape, assuming separate, aligned buffers of under 2 GiB.
  const CodeInfo& compile(Dim3 block) const;

  /// The occupancy query, for blocks whose dynamic shared memory has a fixed part and a part for
  /// each thread. It compiles the kernel.
  BlockSuggestion suggest_block(std::int64_t shared_bytes = 0,
                                std::int64_t shared_bytes_per_thread = 0) const;

 private:
  friend core::Access;
  explicit Kernel(std::shared_ptr<core::KernelState> state) : state_(std::move(state)) {}

  template <class... Values>
  static std::array<Argument, sizeof...(Values)> pack(const Values&... values) {
    return {Argument(values)...};
  }

  std::shared_ptr<core::KernelState> state_;
};

}  // namespace lanewise
