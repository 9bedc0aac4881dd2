#include "cpu/code/cpu_code.h"

#include <cstring>

#include "cpu/os/perf_map.h"
#include "cpu/os/x86.h"

namespace lanewise::cpu {

CpuCode::CpuCode(const protocol::CpuBinary& binary, const Signature& signature,
                 const DeviceProperties& machine, FindImport find_import)
    : planner(binary.dispatch, binary.engine, machine),
      made(binary.made),
      remarks(binary.remarks),
      instruction_set(instruction_set_name(binary.level)),
      image(binary.image.bytes.size()),
      entry(reinterpret_cast<abi::Entry>(image.begin() + binary.image.entry)),
      scratch_bytes(binary.scratch_bytes) {
  name = signature.name;
  info = {binary.engine, binary.obstacle, binary.static_shared_bytes};
  variables = binary.variables;
  if (binary.checks) checks = {*binary.checks, signature};

  std::memcpy(image.begin(), binary.image.bytes.data(), binary.image.bytes.size());
  for (const protocol::Fixup& fixup : binary.image.fixups) {
    const void* base =
        fixup.import.empty() ? image.begin() : find_import(fixup.import, checks.has_value());
    std::uintptr_t address = 0;
    std::memcpy(&address, image.begin() + fixup.offset, sizeof address);
    address += reinterpret_cast<std::uintptr_t>(base);
    std::memcpy(image.begin() + fixup.offset, &address, sizeof address);
    may_poll |= fixup.import == abi::pause;
    prints |= fixup.import == "vprintf";
  }
  may_poll |= checks.has_value();
  image.make_executable();
  name_for_perf(image, name);
}

void CpuCode::follow(const PlanChoices& choices) { planner.follow(choices); }

void CpuCode::describe(const LaunchConfig& config, ExecutionPlan& plan) const {
  plan.instruction_set = instruction_set;
  plan.choices.code = made;
  plan.remarks = remarks;
  const Nanoseconds work = work_per_block;
  if (work != unknown_duration) plan.block_nanoseconds = work.count();
  planner.describe(config, expected_work(config), plan);
}

}  // namespace lanewise::cpu
