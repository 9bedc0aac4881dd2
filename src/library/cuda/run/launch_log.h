#pragma once

#include <algorithm>
#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

namespace lanewise::cuda {

// The kernels that one stream has launched and not yet seen finish. A GPU's fault does not say
// which kernel caused it, so these are the suspects.
class LaunchLog {
 public:
  // `name` is never destroyed.
  void add(const std::string* name) {
    recent_[launched_.fetch_add(1) % recent_.size()].store(name, std::memory_order_release);
  }
  std::uint64_t position() const { return launched_; }
  void clear_up_to(std::uint64_t position) { finished_.store(position, std::memory_order_relaxed); }

  void append_suspects(std::vector<std::string>& suspects) const {
    const std::uint64_t end = launched_;
    const std::uint64_t kept = end - std::min<std::uint64_t>(end, recent_.size());
    for (std::uint64_t i = std::max<std::uint64_t>(finished_, kept); i < end; ++i) {
      const std::string* name = recent_[i % recent_.size()];
      if (name && std::ranges::count(suspects, *name) == 0) suspects.push_back(*name);
    }
  }

 private:
  // Longer than the driver's own queue, which blocks the host at about a thousand launches.
  std::array<std::atomic<const std::string*>, 2048> recent_{};
  std::atomic<std::uint64_t> launched_ = 0;
  std::atomic<std::uint64_t> finished_ = 0;
};

}  // namespace lanewise::cuda
