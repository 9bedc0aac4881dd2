#include "cpu/run/run_grid.h"

#include <fmt/format.h>

#include <cstdio>

#include "cpu/run/block_order.h"
#include "cpu/run/cooperative_grid.h"
#include "cpu/run/fiber_block.h"
#include "cpu/run/workspace.h"

namespace lanewise::cpu {
namespace {

// It holds copies, so that a helper on another core has few cache lines to fetch.
class alignas(64) GridJob final : public Job {
 public:
  GridJob(const CpuCode& code, const LaunchConfig& config, const Dispatch& dispatch,
          const std::byte* arguments)
      : Job(config.grid.volume(), code.expected_work(config), dispatch.sharing),
        entry_(code.entry),
        arguments_(arguments),
        scratch_bytes_(code.scratch_bytes + config.shared_bytes),
        grid_(to_index(config.grid)),
        block_(to_index(config.block)),
        engine_(code.info.engine),
        order_(dispatch.order),
        streams_(dispatch.streams) {}

  const std::string* failure() const { return failed_ ? &failure_ : nullptr; }

 private:
  void run(Chunk chunk) noexcept override {
    if (failed_.load(std::memory_order_relaxed)) return;
    try {
      if (order_ == BlockOrder::row_major) {
        run_blocks({index_at(chunk.first, grid_), chunk.count});
      } else {
        run_tiles(chunk);
      }
    } catch (const std::exception& error) {
      if (!failed_.exchange(true)) failure_ = error.what();
      cancel();
    }
    // Streaming stores are not ordered by the stores that announce the job's end.
    if (streams_) std::atomic_thread_fence(std::memory_order_seq_cst);
  }

  void run_tiles(Chunk chunk) const {
    for (std::uint64_t done = 0; done < chunk.count;) {
      BlockRun blocks = run_in_tiles(chunk.first + done, grid_);
      blocks.count = std::min(blocks.count, chunk.count - done);
      run_blocks(blocks);
      done += blocks.count;
    }
  }

  void run_blocks(const BlockRun& blocks) const {
    Workspace& workspace = Workspace::of_this_thread();
    std::byte* scratch = workspace.scratch(scratch_bytes_);
    const abi::Position position{.streams = streams_, .block = blocks.first, .grid = grid_};
    if (engine_ == Engine::fibers) return run_on_fibers(scratch, position, blocks.count);
    auto call = [&] { entry_(arguments_, scratch, &position, blocks.count); };
    workspace.start([](void* body) { (*static_cast<decltype(call)*>(body))(); }, &call);
  }

  void run_on_fibers(std::byte* scratch, abi::Position position, std::uint64_t blocks) const {
    FiberBlock fibers(entry_, arguments_, scratch, block_, failed_);
    for (; blocks > 0 && !failed_.load(std::memory_order_relaxed); --blocks) {
      fibers.run(position);
      advance(position.block, grid_);
    }
  }

  abi::Entry entry_;
  const std::byte* arguments_;
  std::size_t scratch_bytes_;
  abi::Index grid_;
  abi::Index block_;
  Engine engine_;
  BlockOrder order_;
  bool streams_;
  std::atomic<bool> failed_ = false;
  std::string failure_;
};

void run_independent_blocks(const CpuCode& code, const LaunchConfig& config,
                            const std::byte* arguments, ThreadPool& pool, Wakeup& audience) {
  GridJob job(code, config, code.planner.plan(config), arguments);
  pool.run(job, audience);
  if (const std::string* failure = job.failure()) throw DeviceError(*failure);
  code.work_per_block.store(job.measured_work() / config.grid.volume(), std::memory_order_relaxed);
}

}  // namespace

void run_grid(const CpuCode& code, const LaunchConfig& config, const std::byte* arguments,
              ThreadPool& pool, Wakeup& audience) try {
  if (config.cooperative) {
    run_cooperative_grid(code, config, arguments, pool, audience);
  } else {
    run_independent_blocks(code, config, arguments, pool, audience);
  }
  if (code.prints) std::fflush(stdout);
} catch (const DeviceError& error) {
  std::fflush(stdout);
  throw DeviceError(fmt::format("kernel '{}' failed: {}", code.name, error.what()));
}

}  // namespace lanewise::cpu
