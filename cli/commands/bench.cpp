#include <fmt/format.h>

#include <algorithm>

#include "commands/commands.h"
#include "commands/report.h"
#include "job/loaded_job.h"
#include "job/muted_output.h"
#include "job/stopwatch.h"

namespace lanewise::cli {
namespace {

// The same as benchmarks/tools/harness.py gives the peers.
constexpr double warm_up_ms = 50;
constexpr double timing_ms = 250;
constexpr std::size_t min_runs = 7;

std::vector<double> sample(const LoadedJob& loaded, double duration_ms, std::size_t least) {
  std::vector<double> samples;
  const Stopwatch total;
  while (samples.size() < least || total.milliseconds() < duration_ms) {
    const Stopwatch once;
    loaded.run();
    samples.push_back(once.milliseconds());
  }
  return samples;
}

Timing measure(const LoadedJob& loaded) {
  const MutedOutput muted;
  sample(loaded, warm_up_ms, 1);
  std::vector<double> samples = sample(loaded, timing_ms, min_runs);
  std::ranges::sort(samples);
  const std::size_t runs = samples.size();
  return {(samples[(runs - 1) / 2] + samples[runs / 2]) / 2, samples.front(), runs};
}

// The time is what was asked for, so it is given even if these cannot be.
Throughput find_throughput(const LoadedJob& loaded, const Timing& timing) try {
  Throughput rates{.limits = measure_limits(loaded.device())};
  double bytes = 0;
  double operations = 0;
  bool is_count_known = true;
  const std::vector<Operation> steps = loaded.executable().operations();
  for (std::size_t i = 0; i < steps.size(); ++i) {
    if (!steps[i].code) {
      if (steps[i].matmul) operations += steps[i].matmul->float_operations;
      for (const OperationArgument& side : steps[i].arguments) {
        bytes += static_cast<double>(side.bytes_read + side.bytes_written);
      }
      continue;
    }
    const std::optional<WorkAnalysis> work = loaded.executable().plan(i).analysis;
    if (!work) return rates;
    bytes += work->bytes();
    operations += work->float_operations;
    is_count_known &= work->is_count_known;
  }
  const double nanoseconds = timing.median_ms * 1e6;
  rates.gigabytes_per_second = bytes / nanoseconds;
  if (is_count_known) rates.gigaflops = operations / nanoseconds;
  return rates;
} catch (const Error& error) {
  fmt::print(stderr, "lanewise: warning: no rates or limits: {}\n", error.what());
  return {};
}

void print_rate(std::optional<double> rate, double limit, const char* unit, const char* what) {
  const std::string ours =
      rate ? fmt::format("{:.1f} {}, {:.0f}% of", *rate, unit, 100 * *rate / limit)
           : fmt::format("{} cannot be told from the code; the limit is", unit);
  fmt::print("{} {:.1f} measured for {}\n", ours, limit, what);
}

}  // namespace

Status bench(const BenchOptions& options) {
  const LoadedJob loaded(read_job(options.job), options.target);
  const Timing timing = measure(loaded);
  const Throughput rates = find_throughput(loaded, timing);
  if (options.json) {
    fmt::print("{}", bench_report(loaded, timing, rates));
  } else {
    fmt::print("median {:.4g} ms, fastest {:.4g} ms, over {} runs on {} ({})\n", timing.median_ms,
               timing.min_ms, timing.runs, loaded.device().id(), loaded.device().properties().name);
    if (const std::optional<MachineLimits>& limits = rates.limits) {
      print_rate(rates.gigabytes_per_second, limits->gigabytes_per_second, "GB/s", "main memory");
      print_rate(rates.gigaflops, limits->gigaflops, "GFLOP/s", "single precision");
    }
  }
  return Status::success;
}

}  // namespace lanewise::cli
