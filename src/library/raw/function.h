#pragma once

#include <functional>

#include "lanewise/kernel.h"
#include "raw/device.h"

namespace lanewise::core {
class LoadedVariant;
}

namespace lanewise::window {
struct KernelOutline;
}

namespace lanewise::raw {

class StandIns;

inline constexpr std::size_t default_shared_bytes = 48 << 10;
// For each of its cores, the CPU promises what a multiprocessor of its compute capability holds.
inline constexpr int cpu_resident_blocks = 32;
inline constexpr int cpu_resident_threads = 2048;

// A kernel on one device.
class LANEWISE_API Function {
 public:
  struct Resources {
    std::size_t static_shared_bytes, local_bytes;
    int registers;
  };

  Function(Device& device, std::shared_ptr<core::KernelState> kernel, int compute_capability,
           std::shared_ptr<StandIns> stand_ins);

  Device& device;
  const int compute_capability;  // that its source saw
  std::atomic<int> carveout = -1;

  const Signature& signature() const { return signature_; }
  const std::string& symbol() const;
  const window::KernelOutline& outline() const { return *outline_; }
  int max_threads() const;
  // On a GPU these compile it.
  Resources resources();
  int resident_blocks(int threads, std::size_t shared_bytes);  // on one multiprocessor
  // The largest block of those that keep the most threads resident. 0 sets no bound.
  BlockSuggestion suggest_block(const std::function<std::size_t(int threads)>& shared_bytes,
                                int most_threads);

  // Of dynamic shared memory. As on a GPU, a program must ask for more than 48 KiB in all.
  std::size_t max_shared_bytes();
  void allow_shared_bytes(std::size_t bytes);

  void check_shape(const LaunchConfig& config);
  // `values` has the address of each argument.
  void pack(const void* const* values, std::byte* packed) const;
  // The code for a launch, by what the address map knows of its pointers.
  core::LoadedVariant& variant(const LaunchConfig& config, const std::byte* packed);

 private:
  core::LoadedVariant& general_variant(Dim3 block);
  int resident_blocks(int compiled_threads, int threads, std::size_t shared_bytes);

  core::KernelState& kernel_;
  const Signature& signature_;
  const std::shared_ptr<const window::KernelOutline> outline_;
  const std::shared_ptr<StandIns> stand_ins_;            // may be null
  std::atomic<std::int64_t> allowed_shared_bytes_ = -1;  // until the program sets it
  std::atomic<bool> knows_occupancy_ = false;            // the program has asked
};

}  // namespace lanewise::raw
