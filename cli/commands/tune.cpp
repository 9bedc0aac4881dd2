#include "lanewise/tune.h"

#include <fmt/format.h>

#include "commands/commands.h"
#include "commands/plan_report.h"
#include "job/loaded_job.h"
#include "job/muted_output.h"
#include "lanewise/cache.h"

namespace lanewise::cli {
namespace {

void show_progress(const TuneProgress& trial) {
  const std::string outcome =
      trial.speedup == 1
          ? "the same code"
          : fmt::format("{:.2f} times as fast{}", trial.speedup, trial.is_kept ? ", kept" : "");
  fmt::print(stderr, "[{}/{}] {}, {}: {}\n", trial.done, trial.total, trial.kernel,
             trial.tried.to_string(), outcome);
}

void print_json(const Device& device, const TuneResult& result) {
  Json winners = Json::array();
  for (const auto& [kernel, choices] : result.winners) {
    winners.push_back({{"kernel", kernel}, {"choices", describe_choices(choices)}});
  }
  fmt::print("{}", to_text({{"device", device.id()},
                            {"planned_ms", result.planned_ms},
                            {"tuned_ms", result.tuned_ms},
                            {"complete", result.is_complete},
                            {"winners", winners}}));
}

void print_text(const TuneResult& result) {
  for (const auto& [kernel, choices] : result.winners) {
    const std::string text = choices.to_string();
    fmt::print("{}: {}\n", kernel,
               text.empty() ? "the planner's choices are as good as any" : text);
  }
  fmt::print("median {:.4g} ms as planned, {:.4g} ms tuned\n", result.planned_ms, result.tuned_ms);
  if (!result.is_complete) fmt::print("the search stopped at its time limit; see --seconds\n");
}

}  // namespace

Status tune(const TuneCommandOptions& options) {
  const LoadedJob loaded(read_job(options.job), options.target);
  if (loaded.device().cache().options().folder.empty()) {
    fmt::print(stderr, "lanewise: warning: with no cache on disk, the winners will not be kept\n");
  }
  // The job's data is this process's own copy of its files.
  TuneOptions search{.time_limit = std::chrono::duration<double>(options.seconds),
                     .allow_side_effects = true};
  if (!options.quiet) search.progress = show_progress;
  const TuneResult result = [&] {
    const MutedOutput muted;
    return lanewise::tune(loaded.executable(), search);
  }();
  if (options.json) {
    print_json(loaded.device(), result);
  } else {
    print_text(result);
  }
  return Status::success;
}

}  // namespace lanewise::cli
