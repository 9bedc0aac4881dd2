#pragma once

#include "compare/difference.h"
#include "job/target.h"

namespace lanewise::cli {

// Where two runs of a job part. The job's repeats must be written out.
struct Divergence {
  std::size_t step = 0;
  Difference difference;
};

// Runs one step at a time on both targets, and compares every buffer after each.
std::optional<Divergence> compare_step_by_step(const Job& job, const Target& left,
                                               const Target& right, Comparer& comparer);

// For fusion, which leaves no moment between steps: compares the results of the whole job and, if
// they differ, bisects for a beginning of the job that differs only once its last step is added.
std::optional<Divergence> compare_by_bisection(const Job& job, const Target& left,
                                               const Target& right, Comparer& comparer);

}  // namespace lanewise::cli
