#include "cpu/run/cooperative_grid.h"

#include <algorithm>
#include <memory>
#include <vector>

#include "backend/status.h"
#include "cpu/run/block_job.h"
#include "cpu/run/resident_block.h"

namespace lanewise::cpu {
namespace {

// Far more than any GPU holds at once.
constexpr std::int64_t most_blocks = 1 << 16;
constexpr std::int64_t most_threads = 1 << 22;

// Blocks that take turns on one stack. Any thread can run them, since the stack is theirs.
struct Team {
  Workspace workspace;
  std::vector<ResidentBlock> blocks;

  void take_turns() {
    using enum ResidentBlock::Patience;
    const ResidentBlock::Scope scope;
    for (ResidentBlock& block : blocks) {
      if (block.state == BlockState::runnable) block.proceed(blocks.size() == 1 ? lasting : brief);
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
        for (ResidentBlock& block : team->blocks) block.state = BlockState::runnable;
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
      attempt([&] { return &grid_.code_; }, grid_.dispatch_.streams,
              [&] {
                Workspace::of_this_thread();  // which lets this thread survive a kernel's stack
                                              // overflow
                for (std::uint64_t i = chunk.first; i < chunk.first + chunk.count; ++i) {
                  if (!grid_.teams_[i]) grid_.teams_[i] = grid_.make_team(i);
                  grid_.teams_[i]->take_turns();
                }
              });
    }

    Grid& grid_;
  };

  std::unique_ptr<Team> make_team(std::size_t index) const {
    const auto start = [&](std::size_t team) {
      return config_.grid.volume() * team / teams_.size();
    };
    auto team = std::make_unique<Team>();
    const std::size_t count = start(index + 1) - start(index);
    const std::size_t stride = code_.scratch_stride(config_);
    std::byte* scratch = team->workspace.scratch(stride * count);
    team->blocks.reserve(count);
    const abi::Index extent = to_index(config_.grid);
    abi::Position position{.streams = dispatch_.streams,
                           .dynamic_shared_bytes = static_cast<std::uint32_t>(config_.shared_bytes),
                           .block = index_at(start(index), extent),
                           .grid = extent};
    for (std::size_t i = 0; i < count; ++i) {
      team->blocks.emplace_back(code_, config_, arguments_, scratch + i * stride, team->workspace)
          .begin(position);
      advance(position.block, extent);
    }
    return team;
  }

  std::int64_t count(BlockState state) const {
    std::int64_t total = 0;
    for (const auto& team : teams_)
      total += std::ranges::count(team->blocks, state, &ResidentBlock::state);
    return total;
  }

  const CpuCode& code_;
  const LaunchConfig& config_;
  const std::byte* arguments_;
  Dispatch dispatch_;
  std::vector<std::unique_ptr<Team>> teams_;
};

}  // namespace

void check_cooperative_grid(const CpuCode& code, const LaunchConfig& config) {
  const std::int64_t blocks = config.grid.volume();
  if (blocks <= most_blocks && blocks * config.block.volume() <= most_threads) return;
  throw backend::Numbered<UsageError>(
      backend::Status::cooperative_too_large,
      fmt::format("kernel '{}': a cooperative grid of {} blocks of {} threads is more than the CPU "
                  "holds at "
                  "once, which is {} blocks and {} threads",
                  code.name, blocks, config.block.volume(), most_blocks, most_threads));
}

void run_cooperative_grid(const CpuCode& code, const LaunchConfig& config,
                          const std::byte* arguments, ThreadPool& pool, Wakeup& waiters) {
  Grid(code, config, arguments, pool.size()).run(pool, waiters);
}

}  // namespace lanewise::cpu
