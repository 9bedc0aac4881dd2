#pragma once

#include <memory>
#include <vector>

#include "cuda/run/context.h"
#include "cuda/run/persisting_cache.h"
#include "lanewise/plan.h"
#include "protocol/cuda.h"

namespace lanewise::cuda {

// The hints of one loaded kernel. Its context is current in every call.
class Hints {
 public:
  // A launch as the hints change it. It points into itself.
  class Launch {
   public:
    // `plain` has that many parameters. `counter` is needed if the scheduling is dynamic.
    Launch(const Hints& hints, const KernelNode& plain, std::size_t parameters, bool cooperative,
           const void* persisting, void* counter);
    Launch(const Launch&) = delete;
    Launch& operator=(const Launch&) = delete;

    KernelNode node;
    std::vector<LaunchAttribute> attributes;

   private:
    std::array<unsigned, 3> logical_grid_;
    void* counter_;
    std::vector<const void*> parameters_;
  };

  Hints(Context& context, FunctionHandle function, LaunchHints asked, protocol::BlockLoop loop);

  bool needs_counter() const { return loop_.scheduling == Scheduling::dynamic; }

  // `plan` has the grid, the block and the occupancy that it would have without hints.
  void describe(bool cooperative, ExecutionPlan& plan) const;

 private:
  std::int64_t workers(std::int64_t blocks, int blocks_per_processor, bool cooperative) const;

  Context& context_;
  FunctionHandle function_;
  const LaunchHints asked_;
  const protocol::BlockLoop loop_;
  const int processors_;
  int priority_ = 0;  // as the driver counts: lower goes first
  std::shared_ptr<PersistingCache> persisting_cache_;
};

// Adds what became of the scheduling hint, if there was one.
void describe_scheduling(const LaunchHints& asked, const protocol::BlockLoop& loop,
                         ExecutionPlan& plan);

}  // namespace lanewise::cuda
