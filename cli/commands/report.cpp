#include "commands/report.h"

#include <fmt/chrono.h>

#include "commands/metrics_report.h"
#include "commands/plan_report.h"

namespace lanewise::cli {
namespace {

Json describe_launches(const LoadedJob& loaded) {
  Json kernels = Json::array();
  for (const auto& [name, code] : loaded.executable().launches()) {
    Json entry{{"kernel", name}, {"engine", engine_name(code.engine)}};
    if (!code.reason.empty()) entry["reason"] = code.reason;
    kernels.push_back(std::move(entry));
  }
  return kernels;
}

Json describe(const OperationArgument& argument) {
  Json entry{{"name", argument.name}, {"value", argument.value}};
  if (argument.buffer.empty()) return entry;
  entry.update({{"dimensions", argument.dimensions},
                {"bytes_read", argument.bytes_read},
                {"bytes_written", argument.bytes_written},
                {"pattern", to_string(argument.pattern)}});
  return entry;
}

Json describe(const Operation& operation) {
  constexpr std::array types{"launch", "copy", "fill", "matmul"};
  Json entry{{"name", operation.name},
             {"type", types.at(static_cast<std::size_t>(operation.type))},
             {"kind", to_string(operation.kind)},
             {"pattern", to_string(operation.pattern)},
             {"after", operation.dependencies}};
  if (operation.type == Operation::Type::launch) {
    entry.update({{"grid", to_json(operation.config.grid)},
                  {"block", to_json(operation.config.block)},
                  {"shared_bytes", operation.config.shared_bytes}});
  }
  Json& arguments = entry["arguments"] = Json::array();
  for (const auto& argument : operation.arguments) arguments.push_back(describe(argument));
  return entry;
}

Json describe_step(const Operation& step) {
  Json entry = describe(step);
  entry.update({{"fused", step.is_fused()},
                {"nodes", step.originals},
                {"forms", step.forms},
                {"bytes_saved", step.bytes_saved}});
  if (step.code) entry["engine"] = engine_name(step.code->engine);
  if (const std::optional<MatmulPlan>& plan = step.matmul) {
    entry["plan"] = {{"library", plan->library},
                     {"tensor_cores", plan->uses_tensor_cores},
                     {"tile", plan->tile ? Json(*plan->tile) : Json()},
                     {"remarks", plan->remarks}};
  }
  return entry;
}

Json describe(const CacheTierStatistics& tier) {
  return {{"hits", tier.hits},
          {"misses", tier.misses},
          {"evictions", tier.evictions},
          {"saved_ms", tier.saved_ms}};
}

Json describe(const CacheStatistics& cache) {
  return {{"memory", describe(cache.memory)}, {"disk", describe(cache.disk)}};
}

Json describe(const CacheRecord& record) {
  const auto& [key, metadata, usage, path, bytes] = record;
  Json entry{
      {"key", key.to_string()},
      {"kernels", metadata.kernels},
      {"target", metadata.target},
      {"format", to_string(metadata.format)},
      {"optimization", metadata.optimization ? Json(to_string(*metadata.optimization)) : Json()},
      {"compile_ms", metadata.compile_ms},
      {"compiled_at", format_time(metadata.compiled_at)},
      {"last_used", format_time(usage.last_used)},
      {"use_count", usage.use_count},
      {"pinned", usage.is_pinned},
      {"path", path.string()},
      {"size_bytes", bytes},
      {"values", metadata.values}};
  if (const auto& gpu = metadata.gpu) {
    entry.update({{"registers", gpu->registers},
                  {"shared_bytes", gpu->shared_bytes},
                  {"local_bytes", gpu->local_bytes},
                  {"spill_bytes", gpu->spill_bytes ? Json(*gpu->spill_bytes) : Json()}});
  }
  return entry;
}

void add_plan(Json& entry, const Executable& executable, std::size_t step, ListingParts parts) {
  entry["plan"] = describe_plan(executable.plan(step));
  if (!parts.ir && !parts.assembly) return;
  const Listing listing = executable.listing(step);
  if (parts.ir) entry["ir"] = listing.ir;
  if (parts.assembly) entry["assembly"] = listing.assembly;
}

}  // namespace

std::string run_report(const LoadedJob& loaded, double run_ms, const Metrics& metrics) {
  return to_text({{"device", loaded.device().id()},
                  {"compiles", compile_count()},
                  {"prepare_ms", loaded.prepare_ms()},
                  {"cache", describe(loaded.device().cache().statistics())},
                  {"run_ms", run_ms},
                  {"metrics", describe_metrics(metrics)},
                  {"nested", describe_nested(metrics.nested)},
                  {"launches", loaded.executable().launches().size()},
                  {"kernels", describe_launches(loaded)}});
}

std::string bench_report(const LoadedJob& loaded, const Timing& timing, const Throughput& rates) {
  const auto or_null = [](std::optional<double> rate) { return rate ? Json(*rate) : Json(); };
  Json limits;
  if (rates.limits) {
    limits = {{"gb_per_s", rates.limits->gigabytes_per_second},
              {"gflop_per_s", rates.limits->gigaflops}};
  }
  return to_text({{"device", loaded.device().id()},
                  {"median_ms", timing.median_ms},
                  {"min_ms", timing.min_ms},
                  {"runs", timing.runs},
                  {"gb_per_s", or_null(rates.gigabytes_per_second)},
                  {"gflop_per_s", or_null(rates.gigaflops)},
                  {"limits", limits},
                  {"kernels", describe_launches(loaded)}});
}

std::string explain_report(const LoadedJob& loaded, ListingParts parts) {
  const Executable& executable = loaded.executable();
  Json nodes = Json::array();
  for (const Operation& node : executable.originals()) nodes.push_back(describe(node));
  Json steps = Json::array();
  double bytes_saved = 0;
  for (const Operation& step : executable.operations()) {
    Json entry = describe_step(step);
    if (step.code) add_plan(entry, executable, steps.size(), parts);
    steps.push_back(std::move(entry));
    bytes_saved += step.bytes_saved;
  }
  Json refusals = Json::array();
  for (const auto& [earlier, later, reason, source_line] : executable.refusals()) {
    refusals.push_back(
        {{"earlier", earlier}, {"later", later}, {"reason", reason}, {"source_line", source_line}});
  }
  const auto [declared, allocated, vanished] = executable.scratch_usage();
  return to_text(
      {{"device", loaded.device().id()},
       {"launches", executable.launches().size()},
       {"bytes_saved", bytes_saved},
       {"fallback_reason", executable.fallback_reason()},
       {"scratch",
        {{"declared_bytes", declared}, {"allocated_bytes", allocated}, {"vanished", vanished}}},
       {"nodes", nodes},
       {"steps", steps},
       {"refusals", refusals}});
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

std::string cache_report(std::span<const CacheRecord> records) {
  Json entries = Json::array();
  for (const CacheRecord& record : records) entries.push_back(describe(record));
  return to_text(entries);
}

std::string format_time(std::chrono::system_clock::time_point time) {
  const auto since_epoch = std::chrono::floor<std::chrono::milliseconds>(time).time_since_epoch();
  return fmt::format("{:%FT%T}.{:03}Z", fmt::gmtime(std::time_t{since_epoch.count() / 1000}),
                     since_epoch.count() % 1000);
}

}  // namespace lanewise::cli
