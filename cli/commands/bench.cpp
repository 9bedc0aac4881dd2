#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <algorithm>

#include "commands/commands.h"
#include "commands/report.h"
#include "job/loaded_job.h"
#include "job/stopwatch.h"

namespace lanewise::cli {
namespace {

// The same as benchmarks/tools/harness.py gives the peers.
constexpr double warm_up_ms = 50;
constexpr double timing_ms = 250;
constexpr std::size_t min_runs = 7;

// Keeps what kernels print, again on every run, out of the result.
class MutedOutput {
 public:
  MutedOutput() {
    const int nowhere = ::open("/dev/null", O_WRONLY | O_CLOEXEC);
    redirect_to(nowhere);
  }
  MutedOutput(const MutedOutput&) = delete;
  MutedOutput& operator=(const MutedOutput&) = delete;
  ~MutedOutput() { redirect_to(saved_); }

 private:
  static void redirect_to(int descriptor) {
    std::fflush(stdout);
    ::dup2(descriptor, STDOUT_FILENO);
    ::close(descriptor);
  }

  int saved_ = ::dup(STDOUT_FILENO);
};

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

}  // namespace

Status bench(const BenchOptions& options) {
  const LoadedJob loaded(read_job(options.job), options.target);
  const Timing timing = measure(loaded);
  if (options.json) {
    fmt::print("{}", bench_report(loaded, timing));
  } else {
    fmt::print("median {:.4g} ms, fastest {:.4g} ms, over {} runs on {} ({})\n", timing.median_ms,
               timing.min_ms, timing.runs, loaded.device().id(), loaded.device().properties().name);
  }
  return Status::success;
}

}  // namespace lanewise::cli
