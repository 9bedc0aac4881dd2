#pragma once

#include <mutex>
#include <unordered_map>

#include "cpu/check/launch_memory.h"

namespace lanewise::cpu::check {

// The launches of one kernel that were found free of bugs. Another whose shape, steering arguments
// and steering reads are the same meets the same checks, and so can run without them: see
// protocol::Steering. Most of an iterative program's launches are of that kind.
class Verdicts {
 public:
  struct Launch {
    const CpuCode& code;
    const LaunchConfig& config;
    const std::byte* arguments;
  };
  struct Repeat {
    const CpuCode* unchecked;
    std::shared_ptr<const audit::Footprint> footprint;
  };

  // Empty if the launch must be checked, or if the other code would not yet repay its compilation.
  std::optional<Repeat> find(const Launch& launch,
                             const std::vector<backend::AddressMap::Range>& buffers);
  // After a checked launch. Returns its footprint.
  std::shared_ptr<const audit::Footprint> add(const Launch& launch, const LaunchMemory& memory);

  std::atomic<bool> has_failed_in_parallel = false;

 private:
  struct Verdict {
    std::shared_ptr<const audit::Footprint> footprint;
    std::vector<std::pair<std::shared_ptr<audit::Allocation>, std::uint64_t>> epochs;
    std::vector<audit::ByteSet> steering;
    CacheKey steering_digest;
    std::uint64_t accesses = 0;

    bool still_holds(const std::vector<backend::AddressMap::Range>& buffers) const;
  };

  std::mutex mutex_;
  std::unordered_map<std::string, std::shared_ptr<const Verdict>> by_key_;
  std::size_t memory_bytes_ = 0;
  std::uint64_t repeated_accesses_ = 0;
  std::unique_ptr<backend::Code> unchecked_;
};

}  // namespace lanewise::cpu::check
