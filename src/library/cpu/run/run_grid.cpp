#include "cpu/run/run_grid.h"

#include <cstdio>

#include "cpu/run/block_job.h"
#include "cpu/run/block_runner.h"
#include "cpu/run/cooperative_grid.h"
#include "cpu/run/waiting_grid.h"

namespace lanewise::cpu {
namespace {

class alignas(64) GridJob final : public BlockJob {
 public:
  GridJob(const CpuCode& code, const LaunchConfig& config, const Dispatch& dispatch,
          const std::byte* arguments)
      : BlockJob(config.grid.volume(), code.expected_work(config), dispatch.sharing),
        code_(code),
        runner_(code, config, arguments, dispatch.streams),
        order_(dispatch.order) {}

 private:
  void leave() noexcept override { apply_totals(code_); }

  void run(Chunk chunk) noexcept override {
    const PrivateTotals::Allowed allowed;
    attempt([&] { return &code_; }, runner_.streams(),
            [&] {
              if (order_ == BlockOrder::tiled) return run_tiles(chunk);
              runner_.run({index_at(chunk.first, runner_.grid()), chunk.count}, failed_);
            });
  }

  void run_tiles(Chunk chunk) const {
    for (std::uint64_t done = 0; done < chunk.count;) {
      BlockRun blocks = run_in_tiles(chunk.first + done, runner_.grid());
      blocks.count = std::min(blocks.count, chunk.count - done);
      runner_.run(blocks, failed_);
      done += blocks.count;
    }
  }

  const CpuCode& code_;
  BlockRunner runner_;
  BlockOrder order_;
};

Nanoseconds run_independent_blocks(const CpuCode& code, const LaunchConfig& config,
                                   const std::byte* arguments, ThreadPool& pool, Wakeup& waiters) {
  GridJob job(code, config, code.planner.plan(config), arguments);
  pool.run(job, waiters);
  job.throw_any_failure();
  return job.measured_work();
}

}  // namespace

void run_grid(const CpuCode& code, const LaunchConfig& config, const std::byte* arguments,
              ThreadPool& pool, Wakeup& waiters) try {
  if (config.cooperative) {
    run_cooperative_grid(code, config, arguments, pool, waiters);
  } else {
    const Nanoseconds work = code.may_wait
                                 ? run_waiting_grid(code, config, arguments, pool, waiters)
                                 : run_independent_blocks(code, config, arguments, pool, waiters);
    code.work_per_block.store(work / config.grid.volume(), std::memory_order_relaxed);
  }
  if (code.prints) std::fflush(stdout);
} catch (const DeviceError&) {
  std::fflush(stdout);
  throw;
}

}  // namespace lanewise::cpu
