#include "cpu/run/run_grid.h"

#include <fmt/format.h>

#include <cstdio>

#include "cpu/run/block_runner.h"
#include "cpu/run/cooperative_grid.h"

namespace lanewise::cpu {
namespace {

class alignas(64) GridJob final : public Job {
 public:
  GridJob(const CpuCode& code, const LaunchConfig& config, const Dispatch& dispatch,
          const std::byte* arguments)
      : Job(config.grid.volume(), code.expected_work(config), dispatch.sharing),
        runner_(code, config, arguments, dispatch.streams),
        order_(dispatch.order) {}

  const std::string* failure() const { return failed_ ? &failure_ : nullptr; }

 private:
  void run(Chunk chunk) noexcept override {
    if (failed_.load(std::memory_order_relaxed)) return;
    try {
      if (order_ == BlockOrder::row_major) {
        runner_.run({index_at(chunk.first, runner_.grid()), chunk.count}, failed_);
      } else {
        run_tiles(chunk);
      }
    } catch (const std::exception& error) {
      if (!failed_.exchange(true)) failure_ = error.what();
      cancel();
    }
    // Streaming stores are not ordered by the stores that announce the job's end.
    if (runner_.streams()) std::atomic_thread_fence(std::memory_order_seq_cst);
  }

  void run_tiles(Chunk chunk) const {
    for (std::uint64_t done = 0; done < chunk.count;) {
      BlockRun blocks = run_in_tiles(chunk.first + done, runner_.grid());
      blocks.count = std::min(blocks.count, chunk.count - done);
      runner_.run(blocks, failed_);
      done += blocks.count;
    }
  }

  BlockRunner runner_;
  BlockOrder order_;
  std::atomic<bool> failed_ = false;
  std::string failure_;
};

void run_independent_blocks(const CpuCode& code, const LaunchConfig& config,
                            const std::byte* arguments, ThreadPool& pool, Wakeup& waiters) {
  GridJob job(code, config, code.planner.plan(config), arguments);
  pool.run(job, waiters);
  if (const std::string* failure = job.failure()) throw DeviceError(*failure);
  code.work_per_block.store(job.measured_work() / config.grid.volume(), std::memory_order_relaxed);
}

}  // namespace

void run_grid(const CpuCode& code, const LaunchConfig& config, const std::byte* arguments,
              ThreadPool& pool, Wakeup& waiters) try {
  if (config.cooperative) {
    run_cooperative_grid(code, config, arguments, pool, waiters);
  } else {
    run_independent_blocks(code, config, arguments, pool, waiters);
  }
  if (code.prints) std::fflush(stdout);
} catch (const DeviceError& error) {
  std::fflush(stdout);
  throw DeviceError(fmt::format("kernel '{}' failed: {}", code.name, error.what()));
}

}  // namespace lanewise::cpu
