#include <fmt/format.h>
#include <fmt/ranges.h>

#include <list>

#include "commands/commands.h"
#include "commands/report.h"
#include "io/deferred_interrupts.h"
#include "io/npy.h"
#include "io/png.h"
#include "job/add_steps.h"
#include "job/compare.h"
#include "job/loaded_job.h"
#include "job/stopwatch.h"
#include "lanewise/cache.h"
#include "support/text.h"

namespace lanewise::cli {
namespace {

bool meets_expectation(const std::string& name, const JobBuffer& buffer, const Array& got) {
  const auto& [file, rtol, atol] = *buffer.expect;
  if (auto difference = describe_difference(got, read_npy(file), rtol, atol)) {
    std::fflush(stdout);
    fmt::print(stderr, "lanewise: {}: buffer '{}' differs from '{}': {}\n",
               buffer.place.to_string(), name, file.string(), *difference);
    return false;
  }
  fmt::print("{}: {} is as expected\n", name, got.layout.to_string());
  return true;
}

// No output replaces a file until all are written and every expectation has been read.
Status check_and_save(const LoadedJob& loaded, const std::filesystem::path& folder) {
  Status status = Status::success;
  std::list<PendingFile> files;
  for (const auto* buffers : {&loaded.job().buffers, &loaded.job().symbols}) {
    for (const auto& [name, buffer] : *buffers) {
      const bool is_saved = buffer.output && !folder.empty();
      if (!is_saved && !buffer.expect) continue;
      const Array got = loaded.download(name, buffer);
      if (buffer.expect && !meets_expectation(name, buffer, got)) status = Status::differs;
      if (is_saved) write_npy(files.emplace_back(folder / (name + ".npy")), got);
      if (is_saved && buffer.png) write_png(files.emplace_back(folder / (name + ".png")), got);
    }
  }
  for (PendingFile& file : files) file.publish();
  return status;
}

std::string describe_work(const LoadedJob& loaded) {
  const std::size_t launches = loaded.executable().launches().size();
  const std::size_t products = count_matmuls(loaded.job().steps);
  std::vector<std::string> parts;
  if (launches > 0 || products == 0) {
    parts.push_back(fmt::format("{} launch{}", launches, launches == 1 ? "" : "es"));
  }
  if (products > 0) {
    parts.push_back(counted(products, "matrix product"));
  }
  return fmt::format("{}", fmt::join(parts, " and "));
}

}  // namespace

Status run(const RunOptions& options) {
  if (!options.profile.empty()) KernelCache::default_cache().start_recording();
  std::optional<Trace> trace;
  if (!options.trace.empty()) trace.emplace();
  const LoadedJob loaded(read_job(options.job), options.target);
  if (!options.out.empty()) create_folder(options.out);

  std::optional<Meter> meter;
  if (!options.report.empty()) meter.emplace(loaded.device());
  const auto write_measurements = [&](double run_ms) {
    if (meter) write_text(options.report, run_report(loaded, run_ms, meter->total()));
    if (trace) trace->save(options.trace);
  };

  const Stopwatch stopwatch;
  try {
    loaded.run();
  } catch (const DeviceError&) {
    write_measurements(stopwatch.milliseconds());
    throw;
  }
  const double run_ms = stopwatch.milliseconds();

  fmt::print("{} ran in {:.3f} ms on {} ({}), after {:.0f} ms to {}\n", describe_work(loaded),
             run_ms, loaded.device().id(), loaded.device().properties().name, loaded.prepare_ms(),
             compile_count() == 0 ? "load" : "compile");

  const DeferredInterrupts deferred;
  const Status status = check_and_save(loaded, options.out);
  std::fflush(stdout);
  write_measurements(run_ms);
  if (!options.profile.empty()) KernelCache::default_cache().stop_recording().save(options.profile);
  return status;
}

}  // namespace lanewise::cli
