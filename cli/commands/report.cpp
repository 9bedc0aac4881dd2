#include "commands/report.h"

#include <nlohmann/json.hpp>

namespace lanewise::cli {
namespace {

using Json = nlohmann::ordered_json;

// A path in a reason need not be UTF-8.
std::string to_text(const Json& json) {
  return json.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

Json to_json(Dim3 extent) { return {extent.x, extent.y, extent.z}; }

Json describe_launches(const LoadedJob& loaded) {
  Json kernels = Json::array();
  for (std::size_t i = 0; i < loaded.launches().size(); ++i) {
    const CodeInfo& code = loaded.launches()[i].code();
    Json entry{{"kernel", loaded.job().launches[i].kernel}, {"engine", engine_name(code.engine)}};
    if (!code.reason.empty()) entry["reason"] = code.reason;
    kernels.push_back(std::move(entry));
  }
  return kernels;
}

}  // namespace

std::string run_report(const LoadedJob& loaded, double run_ms) {
  return to_text({{"device", loaded.device().id()},
                  {"compiles", compile_count()},
                  {"prepare_ms", loaded.prepare_ms()},
                  {"run_ms", run_ms},
                  {"launches", loaded.launches().size()},
                  {"kernels", describe_launches(loaded)}});
}

std::string bench_report(const LoadedJob& loaded, const Timing& timing) {
  return to_text({{"device", loaded.device().id()},
                  {"median_ms", timing.median_ms},
                  {"min_ms", timing.min_ms},
                  {"runs", timing.runs},
                  {"kernels", describe_launches(loaded)}});
}

std::string devices_report(std::span<const Device> devices) {
  Json entries = Json::array();
  for (const Device& device : devices) {
    const DeviceProperties& properties = device.properties();
    entries.push_back({{"id", device.id()},
                       {"name", properties.name},
                       {"architecture", properties.architecture},
                       {"compute_capability", properties.compute_capability},
                       {"processors", properties.processors},
                       {"memory_bytes", properties.memory_bytes},
                       {"max_threads_per_block", properties.max_threads_per_block},
                       {"max_block", to_json(properties.max_block)},
                       {"max_grid", to_json(properties.max_grid)},
                       {"max_shared_bytes", properties.max_shared_bytes}});
  }
  return to_text(entries);
}

}  // namespace lanewise::cli
