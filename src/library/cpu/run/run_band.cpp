#include "cpu/run/run_band.h"

#include <map>

#include "cpu/os/stoppable.h"
#include "cpu/run/block_job.h"
#include "cpu/run/block_runner.h"

namespace lanewise::cpu {
namespace {

struct Member {
  const CpuCode* code;
  BlockRunner runner;
  std::uint32_t axis;
};

class PhaseJob final : public BlockJob {
 public:
  PhaseJob(std::span<const Band::Region> regions, std::span<const Member> members)
      : BlockJob(regions.size(), unknown_duration, {.chunk_size = 1}),
        regions_(regions),
        members_(members) {}

 private:
  // Only a band's last launch has atomics.
  void leave() noexcept override { apply_totals(*members_.back().code); }

  void run(Chunk chunk) noexcept override {
    const PrivateTotals::Allowed allowed;
    const Member* current = nullptr;
    for (const Band::Region& region : regions_.subspan(chunk.first, chunk.count)) {
      attempt([&] { return current->code; }, /*streams=*/true,
              [&] {
                for (const Band::Piece& piece : region)
                  run(*(current = &members_[piece.launch]), piece);
              });
    }
  }

  void run(const Member& member, const Band::Piece& piece) const {
    const abi::Index& grid = member.runner.grid();
    std::uint64_t inner = 1;
    for (std::uint32_t axis = 0; axis < member.axis; ++axis) inner *= grid[axis];
    const std::uint64_t layer = inner * grid[member.axis];
    for (std::uint64_t first = inner * piece.first_slab;
         first < std::uint64_t{grid[0]} * grid[1] * grid[2]; first += layer)
      member.runner.run({index_at(first, grid), inner * piece.slabs}, failed_);
  }

  std::span<const Band::Region> regions_;
  std::span<const Member> members_;
};

}  // namespace

void run_band(const Band& band, std::span<const backend::Command> commands, Submitter owner,
              ThreadPool& pool, Wakeup& waiters) {
  std::vector<Member> members;
  std::map<const CpuCode*, Stoppable> stoppables;
  for (std::size_t i = 0; i < band.launches; ++i) {
    const auto& launch = std::get<backend::LaunchCommand>(commands[i].work);
    const auto* code = static_cast<const CpuCode*>(launch.code);
    const bool streams = !band.is_read_again[i] && code->planner.plan(launch.config).streams;
    members.push_back(
        {code, {*code, launch.config, launch.arguments.data(), streams}, launch.sweep->axis});
    stoppables.try_emplace(code, code->image, owner);
  }
  for (const std::vector<Band::Region>& regions : band.phases) {
    if (regions.empty()) continue;
    PhaseJob job(regions, members);
    pool.run(job, waiters);
    job.throw_any_failure();
  }
}

}  // namespace lanewise::cpu
