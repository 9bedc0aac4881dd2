#pragma once

#include <fmt/format.h>

#include "cpu/code/cpu_code.h"
#include "cpu/run/private_totals.h"
#include "cpu/threads/thread_pool.h"

namespace lanewise::cpu {

// A job that runs blocks. The first to fail stops the rest.
class BlockJob : public Job {
 public:
  using Job::Job;

  // Throws a DeviceError that names the kernel.
  void throw_any_failure() const {
    if (failed_) throw DeviceError(failure_);
  }

 protected:
  ~BlockJob() = default;

  // Calls `body`, which runs blocks, unless one has failed. `kernel` gives the code to blame.
  void attempt(auto kernel, bool streams, auto body) noexcept {
    try {
      if (!failed_.load(std::memory_order_relaxed)) body();
    } catch (const std::exception& error) {
      if (!failed_.exchange(true))
        failure_ = fmt::format("kernel '{}' failed: {}", kernel()->name, error.what());
      cancel();
    }
    // Streaming stores are not ordered by the stores that announce the job's end.
    if (streams) std::atomic_thread_fence(std::memory_order_seq_cst);
  }

  // For a thread that leaves, after it was allowed private totals.
  void apply_totals(const CpuCode& code) noexcept {
    if (!PrivateTotals::are_pending()) return;
    attempt([&] { return &code; }, /*streams=*/false, PrivateTotals::apply);
    if (PrivateTotals::are_pending()) PrivateTotals::discard();
  }

  std::atomic<bool> failed_ = false;

 private:
  std::string failure_;
};

}  // namespace lanewise::cpu
