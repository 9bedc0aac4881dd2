#pragma once

#include <memory>
#include <optional>
#include <set>
#include <string>
#include <vector>

#include "backend/replay.h"
#include "graph/ask_compiler.h"
#include "graph/scratch_memory.h"
#include "graph/step.h"

namespace lanewise::graph {

// A graph's steps with their code and memory, for buffers that lie as those it was made with.
// Not thread-safe.
class Schedule {
 public:
  // `recording` must outlive it.
  Schedule(const Recording& recording, const Bindings& bindings, Planning planning,
           KeptScratch& kept);

  // Takes new buffers and values, or else says why it cannot.
  std::optional<std::string> update(const Bindings& bindings);
  // For bindings with the same buffers as the last.
  void update_values(const Bindings& bindings) {
    replay_->update(commands_for(steps_, bases_, bindings));
  }
  void submit(core::StreamState& stream, std::string_view name);

  // For tuning: the commands of steps with other code, on other memory; and new code for each step.
  backend::Commands commands_for(std::span<const Step> steps, const Layout::Bases& bases,
                                 const Bindings& bindings) const;
  void replace_code(std::span<core::LoadedVariant* const> variants, const Bindings& bindings);

  void set_estimate(std::size_t step, backend::Estimate estimate) {
    steps_[step].estimate = estimate;
  }

  const Layout::Bases& bases() const { return bases_; }
  bool has_memory_for(std::uint32_t placeholder) const { return scratch_.holds(placeholder); }
  const backend::Replay& replay() const { return *replay_; }
  const Layout& layout() const { return layout_; }
  const protocol::FusionPlan& plan() const { return plan_; }
  const std::vector<Step>& steps() const { return steps_; }
  std::size_t scratch_bytes() const { return scratch_.bytes(); }

 private:
  void order_steps(const Bindings& bindings);
  void find_constant_users();
  void find_region_uses();
  void choose_algorithms();
  void find_written_variables(const Bindings& bindings);

  const Recording& recording_;
  const Layout layout_;
  const protocol::FusionPlan plan_;
  std::vector<Step> steps_;
  const ScratchMemory scratch_;
  std::vector<Layout::RegionUse> region_uses_;
  std::set<core::LoadedVariant*> constant_users_;  // those that hold copies of variables
  std::set<core::Allocation*> written_variables_;  // through pointers, copies or fills
  Layout::Bases bases_;
  std::unique_ptr<backend::Replay> replay_;
};

}  // namespace lanewise::graph
