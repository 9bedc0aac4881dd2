#include <fmt/format.h>
#include <fmt/ranges.h>

#include "commands/commands.h"
#include "commands/json.h"
#include "compare/search.h"
#include "job/add_steps.h"
#include "job/muted_output.h"
#include "support/text.h"

namespace lanewise::cli {
namespace {

struct Side {
  std::string name;
  Target target;
};

struct Outcome {
  Side left;
  Side right;
  std::optional<Divergence> divergence;
  std::uint64_t most_allowed_ulps = 0;
};

Comparison choose_comparison(const CompareOptions& options) {
  if (options.between != Comparison::automatic) return options.between;
  const bool has_gpu = options.target.open_device().kind() == DeviceKind::cuda;
  return has_gpu && options.target.fuse ? Comparison::devices : Comparison::fusion;
}

Outcome choose_sides(Comparison comparison, const Target& target) {
  Target left = target;
  Target right = target;
  if (comparison == Comparison::fusion) {
    left.fuse = true;
    right.fuse = false;
    return {{"fused", left}, {"unfused", right}};
  }
  left.device = "cpu";
  left.compiler = Compiler::clang;
  if (comparison == Comparison::devices) {
    if (right.device.empty() || right.device == "cpu") right.device = "cuda";
    return {{"cpu", left}, {right.open_device().id(), right}};
  }
  if (!target.device.empty() && target.device != "cpu") {
    throw UsageError("only the CPU has two engines to compare");
  }
  if (left.engine == Engine::fibers) left.engine = Engine::automatic;
  right = left;
  right.plan.engine = right.engine = Engine::fibers;
  return {{"vector", left}, {"fibers", right}};
}

std::string describe(const JobStep& step) {
  if (const auto* launch = std::get_if<JobLaunch>(&step.work)) {
    return fmt::format("kernel '{}'", launch->kernel);
  }
  if (std::holds_alternative<JobFill>(step.work)) return "a fill";
  return std::holds_alternative<JobCopy>(step.work) ? "a copy" : "a matrix product";
}

std::string describe(std::uint64_t ulps) {
  if (ulps == unbounded_ulps) return "infinitely many ULPs";
  return counted(ulps, "ULP");
}

void print_text(const Job& job, const Outcome& outcome) {
  const auto& [left, right, divergence, allowed] = outcome;
  const std::size_t steps = job.steps.size();
  if (!divergence) {
    fmt::print("{} and {} agree {} over {} launch{}\n", left.name, right.name,
               allowed == 0 ? "bit for bit (0 ULPs)" : "to within " + describe(allowed), steps,
               steps == 1 ? "" : "es");
    return;
  }
  const JobStep& step = job.steps[divergence->step];
  const Difference& found = divergence->difference;
  fmt::print("{}: {} and {} first differ after launch {} of {}, {}\n", step.place.to_string(),
             left.name, right.name, divergence->step + 1, steps, describe(step));
  fmt::print("  buffer '{}', element [{}]: {} ({}) and {} ({}) are {} apart\n", found.buffer,
             fmt::join(found.layout.coordinates(found.first), ", "), found.left, left.name,
             found.right, right.name, describe(found.ulps));
  fmt::print("  {} of {} elements differ, by up to {}\n", found.count, found.layout.count(),
             describe(found.most_ulps));
}

Json to_json(const Job& job, const Divergence& divergence) {
  const auto bounded = [](std::uint64_t ulps) {
    return ulps == unbounded_ulps ? Json() : Json(ulps);
  };
  const JobStep& step = job.steps[divergence.step];
  const auto* launch = std::get_if<JobLaunch>(&step.work);
  const Difference& found = divergence.difference;
  return {{"launch", divergence.step + 1},
          {"line", step.place.line},
          {"kernel", launch ? Json(launch->kernel) : Json()},
          {"buffer", found.buffer},
          {"element", found.layout.coordinates(found.first)},
          {"values", Json::array({found.left, found.right})},
          {"ulps", bounded(found.ulps)},
          {"elements", found.count},
          {"max_ulps", bounded(found.most_ulps)}};
}

void print_json(const Job& job, const Outcome& outcome) {
  const Json json{{"sides", Json::array({outcome.left.name, outcome.right.name})},
                  {"launches", job.steps.size()},
                  {"allowed_ulps", outcome.most_allowed_ulps},
                  {"difference", outcome.divergence ? to_json(job, *outcome.divergence) : Json()}};
  fmt::print("{}", to_text(json));
}

}  // namespace

Status compare(const CompareOptions& options) {
  Job job = read_job(options.job);
  job.steps = write_out_repeats(job.steps);
  const Comparison comparison = choose_comparison(options);
  Outcome outcome = choose_sides(comparison, options.target);
  {
    const MutedOutput muted;
    Comparer comparer(options.ulps);
    const auto search =
        comparison == Comparison::fusion ? compare_by_bisection : compare_step_by_step;
    outcome.divergence = search(job, outcome.left.target, outcome.right.target, comparer);
    outcome.most_allowed_ulps = comparer.most_allowed_ulps();
  }
  (options.json ? print_json : print_text)(job, outcome);
  return outcome.divergence ? Status::differs : Status::success;
}

}  // namespace lanewise::cli
