#pragma once

#include <chrono>
#include <cstddef>
#include <functional>
#include <string>
#include <vector>

#include "lanewise/export.h"
#include "lanewise/graph.h"
#include "lanewise/kernel.h"
#include "lanewise/plan.h"

namespace lanewise {

/// The outcome of one trial.
struct TuneProgress {
  std::size_t done = 0;
  std::size_t total = 0;
  std::string kernel;
  PlanChoices tried;   ///< on top of the kernel's best plan so far
  double speedup = 1;  ///< of the whole run; 1 if the trial gave no new plan
  bool is_kept = false;
};

struct TuneOptions {
  /// No trial starts after this. The best plans so far still count.
  std::chrono::duration<double> time_limit = std::chrono::seconds(60);
  /// A kernel that prints, or may write through a pointer that is not a buffer's, has effects which
  /// cannot be kept to copies. Tuning it is a UsageError unless this is set.
  bool allow_side_effects = false;
  /// It must not use what is being tuned. An exception from it ends the search, and nothing is
  /// stored.
  std::function<void(const TuneProgress&)> progress;
};

struct TuneResult {
  struct Winner {
    std::string kernel;
    PlanChoices choices;  ///< what to change in the planner's; empty if nothing was clearly faster
  };
  std::vector<Winner> winners;  ///< one for all the launches that share their code and size
  double planned_ms = 0;        ///< the median time of a run, with the planner's choices
  double tuned_ms = 0;
  bool is_complete = true;  ///< false if the time limit cut the search short
};

/// Searches by measurement for the plans with which a launch or a graph finishes soonest, and gives
/// it those. It works on copies of the buffers, and keeps the choices that the user has made.
///
/// The winners go into the device's cache. From then on they apply, in any process, to launches
/// with the same code and block whose number of blocks lies between the same powers of two.
LANEWISE_API TuneResult tune(Launch& launch, const TuneOptions& options = {});
LANEWISE_API TuneResult tune(const Executable& executable, const TuneOptions& options = {});

}  // namespace lanewise
