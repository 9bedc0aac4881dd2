#include "cpu/code/cpu_code.h"

#include <cstring>

#include <algorithm>
#include "cpu/code/perf.h"
#include "cpu/os/x86.h"
#include "support/aligned_bytes.h"

namespace lanewise::cpu {

CpuCode::CpuCode(const protocol::CpuBinary& binary, const Signature& signature,
                 const DeviceProperties& machine, FindImport find_import)
    : planner(binary.dispatch, binary.engine, machine),
      made(binary.made),
      remarks(binary.remarks),
      instruction_set(instruction_set_name(binary.level)),
      level(binary.engine == Engine::fibers ? "threads"
            : binary.obstacle.empty()       ? "regions"
                                            : "warps"),
      image(binary.image.bytes.size()),
      entry(reinterpret_cast<abi::Entry>(image.begin() + binary.image.entry)),
      scratch_bytes(binary.scratch_bytes),
      is_stepped(binary.is_stepped) {
  name = signature.name;
  info = {binary.engine, binary.obstacle, binary.static_shared_bytes};
  variables = binary.variables;
  if (binary.checks)
    checks = {*binary.checks, signature, binary.dispatch.polls || binary.dispatch.may_wait};

  std::memcpy(image.begin(), binary.image.bytes.data(), binary.image.bytes.size());
  for (const protocol::Fixup& fixup : binary.image.fixups) {
    const void* base =
        fixup.import.empty() ? image.begin() : find_import(fixup.import, checks.has_value());
    std::uintptr_t address = 0;
    std::memcpy(&address, image.begin() + fixup.offset, sizeof address);
    address += reinterpret_cast<std::uintptr_t>(base);
    std::memcpy(image.begin() + fixup.offset, &address, sizeof address);
    suspends |= fixup.import == abi::yield || binary.engine == Engine::fibers;
    prints |= fixup.import == "vprintf";
    if (checks) checks->may_wait_for_host |= fixup.import == abi::clock;
  }
  may_wait = binary.dispatch.may_wait;
  may_poll = binary.dispatch.polls || checks.has_value();
  image.make_executable();
  name_for_perf(image, name, binary.image.lines);
  if (binary.image.lines) symbols.emplace(image, *binary.image.lines);
}

std::size_t CpuCode::scratch_stride(const LaunchConfig& config) const {
  // Enough for any alignment that shared memory may ask for. Whole pages would put the same
  // variable of every block in one set of the cache.
  constexpr std::size_t alignment = 1024;
  return align_up(scratch_bytes + config.shared_bytes, alignment) | alignment;
}

// Blocks are taken several at a time, so that cores seldom meet at the counter. All of a batch run
// up to their first wait before any goes past it, so a lock or a chain of flags stays in one core's
// cache for the whole batch. Their shared memories must fit in that cache too.
std::uint64_t CpuCode::batch_size(const LaunchConfig& config, int threads) const {
  constexpr std::int64_t largest = 64;
  constexpr std::size_t cache_bytes = 384 << 10;
  const std::int64_t asked = planner.plan(config).sharing.chunk_size;
  const std::int64_t fitting = suspends ? 1 : cache_bytes / scratch_stride(config);
  const std::int64_t fair_share = config.grid.volume() / (std::int64_t{4} * threads);
  return std::clamp<std::int64_t>(asked > 0 ? asked : std::min(fitting, fair_share), 1, largest);
}

void CpuCode::follow(const PlanChoices& choices) {
  // A debugger then meets the threads in their order.
  planner.follow(is_stepped ? PlanChoices{.dispatch = {.threads = 1}}.over(choices) : choices);
}

void CpuCode::describe(const LaunchConfig& config, ExecutionPlan& plan) const {
  plan.instruction_set = instruction_set;
  plan.level = level;
  plan.choices.code = made;
  plan.remarks = remarks;
  const Nanoseconds work = work_per_block;
  if (work != unknown_duration) plan.block_nanoseconds = work.count();
  planner.describe(config, expected_work(config), plan);
  if (!may_wait || config.cooperative) return;
  auto& dispatch = plan.choices.dispatch;
  dispatch.blocks_per_task = static_cast<int>(batch_size(config, dispatch.threads.value_or(1)));
  plan.tasks_shrink = false;
}

}  // namespace lanewise::cpu
