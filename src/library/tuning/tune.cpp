// Tuning changes one choice of one kernel at a time, and keeps the change if a whole run gets
// faster.

#include "lanewise/tune.h"

#include <algorithm>
#include <limits>

#include "core/program_state.h"
#include "explain/analysis.h"
#include "explain/describe.h"
#include "graph/executable_state.h"
#include "tuning/candidates.h"
#include "tuning/trial_data.h"

namespace lanewise {
namespace {

using namespace std::chrono_literals;
using Clock = std::chrono::steady_clock;
using core::Access;
using core::LoadedVariant;

// A trial must win every round by this much, or chance would choose the plan.
constexpr double least_speedup = 1.03;
constexpr int rounds = 4;
constexpr Clock::duration round_time = 8ms;
constexpr std::size_t least_runs_in_round = 3;

// The steps that share their code and size, and so their plan.
struct Unit {
  const graph::Step& first;
  std::vector<std::size_t> steps;
  std::vector<PlanChoices> candidates;
  PlanChoices best;
  bool is_searched = false;

  const protocol::Specialization& facts() const { return first.variant->origin().facts; }
};

// The schedule's steps with some choice of code, ready to run on the trial's data.
struct Contender {
  std::vector<graph::Step> steps;
  std::map<const Unit*, std::shared_ptr<LoadedVariant>> variants;
  std::shared_ptr<backend::Replay> replay;
};

double median(std::vector<double> values) {
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

class Search {
 public:
  Search(const graph::ExecutableState::View& view, const TuneOptions& options)
      : view_(view),
        options_(options),
        device_(view.recording.device()),
        stream_(device_.create_stream()),
        data_(view.recording, view.schedule, options.allow_side_effects) {
    find_units();
  }

  TuneResult run() {
    Contender planned{view_.schedule.steps()};
    for (const Unit& unit : units_) assign(planned, unit, {});
    make_replay(planned);
    // On the CPU the plans depend on how long the launches took.
    time_ms(planned);
    for (Unit& unit : units_) {
      const core::KernelState& kernel = *unit.first.kernel;
      unit.candidates = tuning::list_candidates(describe(planned, unit),
                                                kernel.program().resolve(kernel.requested()),
                                                device_.properties().processors);
      progress_.total += unit.candidates.size();
    }

    best_ = planned;
    for (Unit& unit : units_) search(unit);
    TuneResult result{.is_complete = progress_.done == progress_.total};
    std::vector<double> before;
    std::vector<double> after;
    for (int round = 0; round < rounds; ++round) {
      before.push_back(time_ms(planned));
      after.push_back(best_.replay == planned.replay ? before.back() : time_ms(best_));
    }
    result.planned_ms = median(before);
    result.tuned_ms = median(after);
    for (const Unit& unit : units_) {
      if (unit.is_searched) result.winners.push_back({unit.first.name(), unit.best});
    }
    return result;
  }

  // Stores the winners, and returns the code that each step should now run.
  std::vector<LoadedVariant*> adopt() const {
    std::vector<LoadedVariant*> variants;
    for (const graph::Step& step : view_.schedule.steps()) variants.push_back(step.variant);
    for (const Unit& unit : units_) {
      if (!unit.is_searched) continue;
      LoadedVariant& winner =
          unit.first.kernel->adopt_winner(unit.facts(), unit.first.config.grid, unit.best);
      for (const std::size_t step : unit.steps) variants[step] = &winner;
    }
    return variants;
  }

 private:
  void find_units() {
    std::map<std::pair<const LoadedVariant*, int>, std::size_t> indices;
    const std::vector<graph::Step>& steps = view_.schedule.steps();
    for (std::size_t i = 0; i < steps.size(); ++i) {
      if (!steps[i].variant) continue;
      const auto [entry, is_new] = indices.try_emplace(
          {steps[i].variant, cache::size_class(steps[i].config.grid)}, units_.size());
      if (is_new) units_.push_back({steps[i]});
      units_[entry->second].steps.push_back(i);
    }
  }

  static void assign(Contender& contender, const Unit& unit, const PlanChoices& tuned) {
    const auto& variant = contender.variants[&unit] = unit.first.kernel->build(unit.facts(), tuned);
    for (const std::size_t step : unit.steps) contender.steps[step].variant = variant.get();
  }

  void make_replay(Contender& contender) const {
    contender.replay = device_.backend().create_replay(
        view_.schedule.commands_for(contender.steps, data_.bases(), view_.bindings));
  }

  static ExecutionPlan describe(const Contender& contender, const Unit& unit) {
    return explain::describe(*unit.first.kernel, *contender.variants.at(&unit), unit.first.config);
  }

  void search(Unit& unit) {
    std::vector<CodeChoices> seen{describe(best_, unit).choices.code};
    for (const PlanChoices& candidate : unit.candidates) {
      if (Clock::now() - start_ >= options_.time_limit) return;
      unit.is_searched = true;
      Contender trial = best_;
      assign(trial, unit, candidate.over(unit.best));
      // The compiler follows a choice only as far as the kernel allows.
      const CodeChoices made = describe(trial, unit).choices.code;
      const bool is_new = candidate.code == CodeChoices() || std::ranges::count(seen, made) == 0;
      seen.push_back(made);
      progress_ = {progress_.done + 1, progress_.total, unit.first.name(), candidate,
                   is_new ? speedup_of(trial) : 1};
      progress_.is_kept = progress_.speedup >= least_speedup;
      if (progress_.is_kept) {
        best_ = std::move(trial);
        unit.best = candidate.over(unit.best);
      }
      if (options_.progress) options_.progress(progress_);
    }
  }

  // That of its worst round. The two take turns, so that other load meets both alike.
  double speedup_of(Contender& trial) {
    make_replay(trial);
    double worst = std::numeric_limits<double>::infinity();
    for (int round = 0; round < rounds && worst >= least_speedup; ++round) {
      const double to_beat = time_ms(best_);
      worst = std::min(worst, to_beat / time_ms(trial));
    }
    return worst;
  }

  // The median of one round's runs, after one to warm up.
  double time_ms(const Contender& contender) {
    core::StreamState& stream = Access::state(stream_);
    const auto run_once = [&] {
      data_.reset();
      const Clock::time_point start = Clock::now();
      for (const auto& [unit, variant] : contender.variants) variant->refresh_constants(stream);
      stream.queue->replay(*contender.replay);
      stream_.synchronize();
      return std::chrono::duration<double, std::milli>(Clock::now() - start).count();
    };
    run_once();
    std::vector<double> times;
    const Clock::time_point end = Clock::now() + round_time;
    while (times.size() < least_runs_in_round || Clock::now() < end) times.push_back(run_once());
    return median(std::move(times));
  }

  const Clock::time_point start_ = Clock::now();
  const graph::ExecutableState::View& view_;
  const TuneOptions& options_;
  core::DeviceState& device_;
  const Stream stream_;
  const tuning::TrialData data_;
  std::vector<Unit> units_;
  Contender best_;
  TuneProgress progress_;
};

TuneResult tune(graph::ExecutableState& executable, const TuneOptions& options) {
  if (!(options.time_limit > 0s)) throw UsageError("the time limit for tuning must be positive");
  const auto view = executable.view();
  Search search(view, options);
  TuneResult result = search.run();
  executable.replace_code(view, search.adopt());
  return result;
}

}  // namespace

TuneResult tune(const Executable& executable, const TuneOptions& options) {
  return tune(Access::state(executable), options);
}

TuneResult tune(Launch& launch, const TuneOptions& options) {
  const core::BoundLaunch& bound = Access::state(launch);
  graph::ExecutableState alone(explain::record_alone(bound), {.fuse = false});
  TuneResult result = tune(alone, options);

  const PlanChoices tuned = alone.view().schedule.steps().front().variant->origin().tuned;
  LoadedVariant& variant =
      bound.kernel->adopt_winner(bound.variant.origin().facts, bound.config.grid, tuned);
  launch = Access::wrap<Launch>(bound.with(variant));
  return result;
}

}  // namespace lanewise
