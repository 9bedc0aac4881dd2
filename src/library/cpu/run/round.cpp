#include "cpu/run/round.h"

#include <cstdio>
#include <cstring>

#include "cpu/check/checked_grid.h"
#include "cpu/run/block_job.h"
#include "cpu/run/block_runner.h"
#include "cpu/run/device_runtime.h"
#include "cpu/run/waiting_grid.h"

namespace lanewise::cpu {

// A smaller grid whose blocks may wait for each other stays on one thread, as one item of its
// round.
constexpr std::int64_t least_shared_waiting_blocks = 64;

class alignas(64) Round::Blocks final : public BlockJob {
 public:
  Blocks(const Round& round, Sharing sharing, ThreadPool& pool, Wakeup& waiters)
      : BlockJob(round.grids_.back().end, round.expected_work_, sharing),
        round_(round),
        pool_(pool),
        waiters_(waiters) {}

  std::uint64_t other_calls() const { return other_calls_; }
  // The checker takes whole grids, one at a time, and so does a large grid that may wait.
  void run_all() {
    if (!round_.checked_ && round_.grids_.back().end != 0) pool_.run(*this, waiters_);
    throw_any_failure();
    if (!round_.checked_ && std::ranges::none_of(round_.codes_, &CpuCode::may_wait)) return;
    for (const Grid& grid : round_.grids_) {
      if (round_.checked_ || grid.runs_alone) run_blocks(grid, {});
    }
  }

 private:
  void run(Chunk chunk) noexcept override {
    const std::vector<Grid>& grids = round_.grids_;
    auto grid = std::ranges::upper_bound(grids, chunk.first, {}, &Grid::end);
    attempt([&] { return &round_.code_of(grid->child); }, /*streams=*/false,
            [&] {
              for (; chunk.count > 0 && !failed_.load(std::memory_order_relaxed); ++grid) {
                const std::uint64_t begin = grid == grids.begin() ? 0 : std::prev(grid)->end;
                const std::uint64_t count = std::min(chunk.count, grid->end - chunk.first);
                if (count != 0) run_blocks(*grid, {chunk.first - begin, count});
                chunk = {chunk.first + count, chunk.count - count};
              }
            });
  }

  void run_blocks(const Grid& grid, Chunk blocks) {
    // Room for the largest arguments, and for as many variables as the host's launch can carry.
    alignas(64) std::array<std::byte, 40 << 10> packed;
    LaunchConfig config = round_.config_of(grid.id);
    if (grid.child) {
      pack(grid, config.block.x, packed.data());
      config.block = grid.child->block;
    }
    const CpuCode& code = round_.code_of(grid.child);
    const std::byte* arguments = grid.child ? packed.data() : round_.arguments_;
    if (round_.checked_ || code.may_wait) return run_whole(grid, code, config, arguments);
    const CallingGrid caller(round_.queue_, grid.id);
    const BlockRunner runner(code, config, arguments, /*streams=*/false);
    runner.run({index_at(blocks.first, runner.grid()), blocks.count}, failed_);
    if (caller.other_calls() != 0) other_calls_ += caller.other_calls();
  }

  [[gnu::noinline]] void run_whole(const Grid& grid, const CpuCode& code,
                                   const LaunchConfig& config, const std::byte* arguments) {
    const auto as_caller = [&](const std::function<void()>& run) {
      CallingGrid::NullStreams streams;
      const CallingGrid caller(round_.queue_, grid.id, &streams);
      run();
      other_calls_ += caller.other_calls();
    };
    if (round_.checked_) {
      as_caller([&] { check::CheckedGrid(code, config, arguments, *round_.checked_).run(); });
    } else if (grid.runs_alone) {
      run_waiting_grid(code, config, arguments, pool_, waiters_, as_caller);
    } else {
      as_caller([&] { run_waiting_grid_here(code, config, arguments); });
    }
  }

  void pack(const Grid& grid, std::int64_t width, std::byte* packed) const {
    std::memcpy(packed, &round_.queue_[grid.id] + 1, grid.child->argument_bytes);
    packed += align_up(grid.child->argument_bytes, sizeof(void*));
    if (grid.child->is_padded) {
      packed = std::ranges::copy(std::as_bytes(std::span(&width, 1)), packed).out;
    }
    for (const std::size_t offset : grid.child->variable_offsets) {
      packed = std::copy_n(round_.arguments_ + offset, sizeof(void*), packed);
    }
  }

  const Round& round_;
  ThreadPool& pool_;
  Wakeup& waiters_;
  alignas(64) std::atomic<std::uint64_t> other_calls_ = 0;
};

LaunchConfig Round::config_of(nested::Id grid) const {
  if (grid == nested::root) return config_;
  const nested::Shape& shape = queue_[grid].shape;
  return {{shape.grid_x, shape.grid_y, shape.grid_z},
          {shape.block_x, shape.block_y, shape.block_z},
          shape.shared_bytes};
}

void Round::add(nested::Id grid, const Children::Loaded* child) {
  const CpuCode& code = code_of(child);
  const LaunchConfig config = config_of(grid);
  if (std::ranges::find(codes_, &code) == codes_.end()) {
    codes_.push_back(&code);
    if (&code != &parent_) children_.try_emplace(&code, code.image);
  }
  expected_work_ += code.expected_work(config);
  const bool runs_alone = code.may_wait && config.grid.volume() >= least_shared_waiting_blocks;
  const std::uint64_t items = runs_alone ? 0 : code.may_wait ? 1 : config.grid.volume();
  grids_.push_back({(grids_.empty() ? 0 : grids_.back().end) + items, child, grid, runs_alone});
}

std::uint64_t Round::run(ThreadPool& pool, Wakeup& waiters) {
  if (grids_.empty()) return 0;
  Sharing sharing{.threads = parent_.planner.plan(config_).sharing.threads};
  for (const CpuCode* code : codes_) {
    const Sharing own = code->planner.plan({}).sharing;
    sharing.in_order |= own.in_order;
    sharing.chunk_size = std::max(sharing.chunk_size, own.chunk_size);
  }
  Blocks job(*this, sharing, pool, waiters);
  const std::unique_ptr<std::FILE, decltype(&std::fflush)> flushed(
      std::ranges::any_of(codes_, &CpuCode::prints) ? stdout : nullptr, &std::fflush);
  job.run_all();
  for (const CpuCode* code : codes_) {
    code->work_per_block.store(
        code->may_wait ? unknown_duration : job.measured_work() / grids_.back().end,
        std::memory_order_relaxed);
  }
  grids_.clear();
  codes_.clear();
  expected_work_ = {};
  return job.other_calls();
}

}  // namespace lanewise::cpu
