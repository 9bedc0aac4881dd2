#include "cpu/run/round.h"

#include <cstdio>
#include <cstring>

#include <forward_list>
#include "cpu/check/checked_grid.h"
#include "cpu/os/stoppable.h"
#include "cpu/run/block_job.h"
#include "cpu/run/block_runner.h"
#include "cpu/run/device_runtime.h"

namespace lanewise::cpu {

class alignas(64) Round::Blocks final : public BlockJob {
 public:
  Blocks(const Round& round, Sharing sharing)
      : BlockJob(round.grids_.back().end, round.expected_work_, sharing), round_(round) {}

  std::uint64_t other_calls() const { return other_calls_; }
  // The checker takes whole grids, one at a time.
  void run_checked() {
    for (const Grid& grid : round_.grids_) run_blocks(grid, {});
  }

 private:
  void run(Chunk chunk) noexcept override {
    const std::vector<Grid>& grids = round_.grids_;
    auto grid = std::ranges::upper_bound(grids, chunk.first, {}, &Grid::end);
    for (; chunk.count > 0; ++grid) {
      const std::uint64_t begin = grid == grids.begin() ? 0 : std::prev(grid)->end;
      const std::uint64_t count = std::min(chunk.count, grid->end - chunk.first);
      attempt(round_.code_of(grid->child), /*streams=*/false,
              [&] { run_blocks(*grid, {chunk.first - begin, count}); });
      chunk = {chunk.first + count, chunk.count - count};
    }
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
    const CallingGrid caller(round_.queue_, grid.id);
    if (round_.checked_) {
      check::CheckedGrid(code, config, arguments, *round_.checked_).run();
    } else {
      const BlockRunner runner(code, config, arguments, /*streams=*/false);
      runner.run({index_at(blocks.first, runner.grid()), blocks.count}, failed_);
    }
    if (caller.other_calls() != 0) other_calls_ += caller.other_calls();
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
  if (std::ranges::find(codes_, &code) == codes_.end()) codes_.push_back(&code);
  expected_work_ += code.expected_work(config);
  grids_.push_back({(grids_.empty() ? 0 : grids_.back().end) + config.grid.volume(), child, grid});
}

std::uint64_t Round::run(ThreadPool& pool, Wakeup& waiters) {
  if (grids_.empty()) return 0;
  Sharing sharing{.threads = parent_.planner.plan(config_).sharing.threads};
  std::forward_list<Stoppable> children;
  for (const CpuCode* code : codes_) {
    if (code != &parent_) children.emplace_front(code->image);
    const Sharing own = code->planner.plan({}).sharing;
    sharing.in_order |= own.in_order;
    sharing.chunk_size = std::max(sharing.chunk_size, own.chunk_size);
  }
  Blocks job(*this, sharing);
  checked_ ? job.run_checked() : pool.run(job, waiters);
  if (std::ranges::any_of(codes_, &CpuCode::prints)) std::fflush(stdout);
  job.throw_any_failure();
  for (const CpuCode* code : codes_) {
    code->work_per_block.store(job.measured_work() / grids_.back().end, std::memory_order_relaxed);
  }
  grids_.clear();
  codes_.clear();
  expected_work_ = {};
  return job.other_calls();
}

}  // namespace lanewise::cpu
