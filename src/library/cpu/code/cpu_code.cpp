#include "cpu/code/cpu_code.h"

#include <cstring>

#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>
#include <algorithm>
#include <cstdlib>
#include "cpu/os/x86.h"
#include "support/warn.h"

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
    suspends |= fixup.import == abi::yield || binary.engine == Engine::fibers;
    prints |= fixup.import == "vprintf";
  }
  may_wait = binary.dispatch.may_wait;
  may_poll = binary.dispatch.polls || checks.has_value();
  image.make_executable();
  name_for_perf(image, name);
}

void CpuCode::follow(const PlanChoices& choices) { planner.follow(choices); }

void CpuCode::describe(const LaunchConfig& config, ExecutionPlan& plan) const {
  plan.instruction_set = instruction_set;
  plan.level = level;
  plan.choices.code = made;
  plan.remarks = remarks;
  const Nanoseconds work = work_per_block;
  if (work != unknown_duration) plan.block_nanoseconds = work.count();
  planner.describe(config, expected_work(config), plan);
}

void name_for_perf(const Mapping& code, std::string_view kernel) {
  const char* setting = std::getenv("LANEWISE_PERF_MAP");
  if (!setting || std::string_view(setting) != "1") return;
  std::string line = fmt::format("{:x} {:x} {}", reinterpret_cast<std::uintptr_t>(code.begin()),
                                 code.size(), kernel);
  std::ranges::replace(line, '\n', ' ');
  line += '\n';
  // perf looks nowhere else. Others can write to that folder, so a link is not followed.
  const std::string path = fmt::format("/tmp/perf-{}.map", getpid());
  const int file = open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW | O_CLOEXEC, 0600);
  if (file < 0 || write(file, line.data(), line.size()) < 0) {
    warn(fmt::format("cannot write '{}': {}", path, std::strerror(errno)));
  }
  if (file >= 0) close(file);
}

}  // namespace lanewise::cpu
