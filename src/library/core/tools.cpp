#include "core/tools.h"

#include <fstream>

#include "core/access.h"
#include "support/fork_safe_mutex.h"
#include "support/messages.h"
#include "support/settings.h"

namespace lanewise::core {
namespace {

bool is_traced() {
  constexpr std::string_view label = "TracerPid:\t";
  std::ifstream status("/proc/self/status");
  for (std::string line; std::getline(status, line);) {
    if (line.starts_with(label)) return line.substr(label.size()) != "0";
  }
  return false;
}

struct Covered {
  const std::string reports{setting(protocol::coverage_setting)};
  std::map<const void*, std::pair<protocol::Coverage, AnyBuffer>> by_counters;
  // A child would count again what its parent has.
  ForkSafeMutex mutex{[this] { has_forked = true; }};
  bool has_forked = false;
};

Covered& covered() {
  static Covered& instance = *new Covered;
  return instance;
}

[[gnu::destructor]] void report_coverage() {
  if (covered().has_forked) return;
  for (const auto& [address, program] : covered().by_counters) {
    const auto* counters = static_cast<const std::uint64_t*>(address);
    nlohmann::json points = nlohmann::json::array();
    for (const protocol::CoveredPoint& point : program.first.points) {
      std::uint64_t count = 0;
      for (const std::uint32_t counter : point.counters) count = std::max(count, counters[counter]);
      points.push_back(
          {point.kind, point.file, point.line, point.function, point.branch, point.way, count});
    }
    send_message(covered().reports, points);
  }
}

}  // namespace

protocol::Tools choose_tools(const DeviceProperties& device, const CompileOptions& options) {
  if (device.kind != DeviceKind::cpu) {
    if (options.check) throw UsageError("checked mode runs only on the CPU");
    return {};
  }
  static const int has_debugger = is_traced();
  return {.check = options.check || number_setting("LANEWISE_CHECK", 0) != 0,
          .debug = number_setting("LANEWISE_DEBUG", has_debugger) != 0,
          .cover = !covered().reports.empty()};
}

void report_coverage_at_exit(const protocol::Coverage& coverage, const AnyBuffer& counters) {
  const void* address = Access::address(counters);
  const std::scoped_lock lock(covered().mutex);
  covered().by_counters.try_emplace(address, coverage, counters);
}

}  // namespace lanewise::core
