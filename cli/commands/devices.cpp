#include <fmt/format.h>

#include "commands/commands.h"
#include "commands/report.h"

namespace lanewise::cli {

Status devices(const DevicesOptions& options) {
  const std::vector<Device> all = Device::all();
  if (options.json) {
    fmt::print("{}", devices_report(all));
    return Status::success;
  }
  const Device best = Device::best();
  for (const Device& device : all) {
    const DeviceProperties& properties = device.properties();
    fmt::print("{:<7} {}, {}, {} {}, {:.1f} GiB{}\n", device.id(), properties.name,
               properties.architecture, properties.processors,
               properties.kind == DeviceKind::cpu ? "threads" : "multiprocessors",
               static_cast<double>(properties.memory_bytes) / (1 << 30),
               device == best ? " (default)" : "");
  }
  return Status::success;
}

}  // namespace lanewise::cli
