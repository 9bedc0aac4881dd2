#include "cpu/run/cooperative_grid.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "cpu/fibers/fiber_block.h"
#include "cpu/run/block_job.h"
#include "support/aligned_bytes.h"

namespace lanewise::cpu {
namespace {

// Far more than any GPU holds at once.
constexpr std::int64_t most_blocks = 1 << 16;
constexpr std::int64_t most_threads = 1 << 22;

constexpr std::size_t page_bytes = 4096;

struct Block {
  abi::Entry entry = nullptr;
  const std::byte* arguments = nullptr;
  std::byte* scratch = nullptr;
  abi::Position position;
  BlockState state = BlockState::runnable;
  SavedStack stack;                    // on the vector engine
  std::unique_ptr<FiberBlock> fibers;  // on the other
};

thread_local Block* running_block = nullptr;

void suspend(Block& block, BlockState state) {
  block.state = state;
  Workspace::running()->wait(block.stack);
}

void run_vector_code(void* argument) {
  Block& block = *static_cast<Block*>(argument);
  block.entry(block.arguments, block.scratch, &block.position, 1);
  block.state = BlockState::finished;
}

// Blocks that take turns on one stack. Any thread can run them, since the stack is theirs.
struct Team {
  Workspace workspace;
  std::vector<Block> blocks;

  void take_turns() {
    for (Block& block : blocks) {
      if (block.state != BlockState::runnable) continue;
      running_block = &block;
      if (block.fibers) {
        block.state = block.fibers->proceed();
      } else if (block.stack.frames.empty()) {
        workspace.start(run_vector_code, &block);
      } else {
        workspace.resume(block.stack);
      }
    }
  }
};

class Grid {
 public:
  Grid(const CpuCode& code, const LaunchConfig& config, const std::byte* arguments, int pool_size)
      : code_(code),
        config_(config),
        arguments_(arguments),
        dispatch_(code.planner.plan(config)),
        teams_(std::min<std::int64_t>(config.grid.volume(), pool_size)) {}

  void run(ThreadPool& pool, Wakeup& waiters) {
    for (Nanoseconds work = unknown_duration;;) {
      ResumeJob round(*this, work);
      pool.run(round, waiters);
      round.throw_any_failure();
      work = round.measured_work();
      if (count(BlockState::runnable) > 0) continue;
      const std::int64_t finished = count(BlockState::finished);
      if (finished == config_.grid.volume()) return;
      if (finished > 0) {
        throw DeviceError(
            fmt::format("kernel '{}' failed: deadlock: {} of {} blocks ended while the others wait "
                        "in a grid sync",
                        code_.name, finished, config_.grid.volume()));
      }
      for (const auto& team : teams_) {
        for (Block& block : team->blocks) block.state = BlockState::runnable;
      }
    }
  }

 private:
  // Every runnable block goes on until it ends or waits.
  class ResumeJob final : public BlockJob {
   public:
    ResumeJob(Grid& grid, Nanoseconds work)
        : BlockJob(grid.teams_.size(), work, grid.dispatch_.sharing), grid_(grid) {}

   private:
    void run(Chunk chunk) noexcept override {
      attempt(grid_.code_, grid_.dispatch_.streams, [&] {
        Workspace::of_this_thread();  // which lets this thread survive a kernel's stack overflow
        for (std::uint64_t i = chunk.first; i < chunk.first + chunk.count; ++i) {
          if (!grid_.teams_[i]) grid_.teams_[i] = grid_.make_team(i);
          grid_.teams_[i]->take_turns();
        }
      });
      running_block = nullptr;
    }

    Grid& grid_;
  };

  std::unique_ptr<Team> make_team(std::size_t index) const {
    const auto start = [&](std::size_t team) {
      return config_.grid.volume() * team / teams_.size();
    };
    auto team = std::make_unique<Team>();
    team->blocks.resize(start(index + 1) - start(index));
    const std::size_t stride = align_up(code_.scratch_bytes + config_.shared_bytes, page_bytes);
    std::byte* scratch = team->workspace.scratch(stride * team->blocks.size());
    const abi::Index extent = to_index(config_.grid);
    abi::Position position{
        .streams = dispatch_.streams, .block = index_at(start(index), extent), .grid = extent};
    for (Block& block : team->blocks) {
      block = {code_.entry, arguments_, scratch, position};
      if (code_.info.engine == Engine::fibers) {
        block.fibers =
            std::make_unique<FiberBlock>(code_.entry, arguments_, scratch, to_index(config_.block),
                                         is_cancelled_, team->workspace);
        block.fibers->begin(position);
      }
      scratch += stride;
      advance(position.block, extent);
    }
    return team;
  }

  std::int64_t count(BlockState state) const {
    std::int64_t total = 0;
    for (const auto& team : teams_) total += std::ranges::count(team->blocks, state, &Block::state);
    return total;
  }

  const CpuCode& code_;
  const LaunchConfig& config_;
  const std::byte* arguments_;
  Dispatch dispatch_;
  std::vector<std::unique_ptr<Team>> teams_;
  std::atomic<bool> is_cancelled_ = false;  // never: a block comes back by itself after each turn
};

}  // namespace

void check_cooperative_grid(const CpuCode& code, const LaunchConfig& config) {
  const std::int64_t blocks = config.grid.volume();
  if (blocks <= most_blocks && blocks * config.block.volume() <= most_threads) return;
  throw UsageError(fmt::format(
      "kernel '{}': a cooperative grid of {} blocks of {} threads is more than the CPU holds at "
      "once, which is {} blocks and {} threads",
      code.name, blocks, config.block.volume(), most_blocks, most_threads));
}

void run_cooperative_grid(const CpuCode& code, const LaunchConfig& config,
                          const std::byte* arguments, ThreadPool& pool, Wakeup& waiters) {
  Grid(code, config, arguments, pool.size()).run(pool, waiters);
}

int is_cooperative() { return running_block != nullptr; }

void wait_for_grid() {
  Block& block = *running_block;
  if (block.fibers) return block.fibers->wait_for_grid();
  suspend(block, BlockState::at_grid_barrier);
}

void yield_to_other_blocks() {
  if (running_block) suspend(*running_block, BlockState::runnable);
}

}  // namespace lanewise::cpu
