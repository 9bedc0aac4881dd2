#include "compare/search.h"

#include "job/add_steps.h"
#include "job/load_data.h"
#include "job/loaded_job.h"

namespace lanewise::cli {
namespace {

// A job's code and data on one device, whose steps run when they are asked for.
class SteppedJob {
 public:
  SteppedJob(const Job& job, const Target& target)
      : defaults_(job.plan), forced_(target.forced_plan()), program_(compile_job(job, target)) {
    check_buffers_fit(job, program_.device());
    Graph unused(program_.device());
    buffers_ = load_data(job, program_, unused, /*allow_scratch=*/false);
  }

  const DeviceBuffers& buffers() const { return buffers_; }

  void run(const JobStep& step) {
    const Device device = program_.device();
    Graph graph(device);
    add_steps({.steps = {step}, .plan = defaults_}, forced_, program_, buffers_, graph);
    try {
      graph.compile({.fuse = false}).run();
      device.synchronize();
    } catch (const DeviceError& error) {
      throw DeviceError(
          fmt::format("{}: on {}, {}", step.place.to_string(), device.id(), error.what()));
    }
  }

 private:
  PlanChoices defaults_;
  PlanChoices forced_;
  Program program_;
  DeviceBuffers buffers_;
};

class Bisection {
 public:
  Bisection(const Target& left, const Target& right, Comparer& comparer)
      : left_(left), right_(right), comparer_(comparer) {}

  std::optional<Divergence> search(const Job& job, std::size_t steps) const {
    std::optional<Divergence> found = try_first(job, steps);
    for (std::size_t agreeing = 0; found && agreeing < found->step;) {
      const std::size_t middle = (agreeing + found->step + 1) / 2;
      if (auto earlier = try_first(job, middle)) {
        found = std::move(earlier);
      } else {
        agreeing = middle;
      }
    }
    return found;
  }

 private:
  std::optional<Divergence> try_first(Job job, std::size_t steps) const {
    job.steps.resize(steps);
    const LoadedJob left(job, left_);
    left.run();
    const LoadedJob right(job, right_);
    right.run();
    auto difference = comparer_.compare(job, left.buffers(), right.buffers(), true);
    if (!difference) return std::nullopt;
    return Divergence{steps - 1, std::move(*difference)};
  }

  const Target& left_;
  const Target& right_;
  Comparer& comparer_;
};

}  // namespace

std::optional<Divergence> compare_step_by_step(const Job& job, const Target& left,
                                               const Target& right, Comparer& comparer) {
  SteppedJob ours(job, left);
  SteppedJob theirs(job, right);
  for (std::size_t step = 0; step < job.steps.size(); ++step) {
    ours.run(job.steps[step]);
    theirs.run(job.steps[step]);
    if (auto difference = comparer.compare(job, ours.buffers(), theirs.buffers(), false)) {
      return Divergence{step, std::move(*difference)};
    }
  }
  return std::nullopt;
}

std::optional<Divergence> compare_by_bisection(const Job& job, const Target& left,
                                               const Target& right, Comparer& comparer) {
  const Bisection bisection(left, right, comparer);
  auto in_result = bisection.search(job, job.steps.size());
  if (!in_result) return std::nullopt;
  // The cause may lie earlier, in scratch; but keeping scratch changes the fusion, and may hide it.
  Job keeping_scratch = job;
  for (auto& [name, buffer] : keeping_scratch.buffers) buffer.output = true;
  auto in_any = bisection.search(keeping_scratch, in_result->step + 1);
  return in_any ? in_any : in_result;
}

}  // namespace lanewise::cli
