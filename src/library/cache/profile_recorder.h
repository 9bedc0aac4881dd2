#pragma once

#include <atomic>
#include <map>

#include "cache/workload.h"
#include "protocol/variant.h"
#include "support/fork_safe_mutex.h"

namespace lanewise::cache {

// Collects a workload between `start` and `stop`, from any thread. At other times it ignores all.
class ProfileRecorder {
 public:
  void start();
  Workload stop();
  bool is_on() const { return is_on_; }

  void add(const Question& question);
  // A kernel that no source names.
  void add(const std::string& name, const std::string& architecture,
           const protocol::KernelOrder& order);
  // A program and some of its kernels.
  void add(const protocol::ParseRequest& request, Compiler compiler,
           std::vector<KernelUse> kernels);

 private:
  std::atomic<bool> is_on_ = false;
  ForkSafeMutex mutex_;
  Workload workload_;
  std::map<CacheKey, std::size_t> program_indices_;
};

}  // namespace lanewise::cache
