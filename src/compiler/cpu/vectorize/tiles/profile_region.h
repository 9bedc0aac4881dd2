#pragma once

#include "cpu/vectorize/emit/vector_job.h"
#include "widen/lane_ops.h"

namespace lanewise::cpu {

// Estimates for the code that a region runs when all its assumptions hold. Costs are in rough
// cycles for one thread, with each loop taken to run several times.
struct RegionProfile {
  double scalar_cost = 0;
  double vector_cost = 0;
  unsigned vector_operations = 0;  // in the code, for 32-bit lanes
  unsigned pressure = 0;       // the most such vectors that are live at once in the hottest loop
  unsigned carried = 0;        // those of them that it changes in every iteration
  unsigned chains_wanted = 0;  // independent copies of that loop, to hide its latencies
  bool has_loop = false;
  bool has_divergent_loop = false;
  bool has_own_loop = false;      // see own_loops.h
  bool rows_share_loads = false;  // in a loop, as in a matrix product
  bool uses_columns = false;      // neighbouring rows, not lanes, reach neighbouring addresses
  bool scatters = false;          // or gathers
  bool recurses = false;
  bool splits_runs = false;
  unsigned struct_bytes = 0;  // the most that one lane reaches at once in the hottest loop
};

// Needs placed threads and closed loops.
RegionProfile profile_region(llvm::Function& function, const widen::Tile& tile,
                             const VectorJob& job);

}  // namespace lanewise::cpu
