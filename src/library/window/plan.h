#pragma once

#include "graph/schedule.h"
#include "window/pattern.h"

namespace lanewise::window {

// A pattern as a fused graph. It owns none of the program's buffers.
class Plan {
 public:
  // Compiles what the cache lacks.
  explicit Plan(const Pattern& pattern);

  std::size_t steps() const { return schedule_.steps().size(); }
  // A line for each different step, and for each reason why two stayed apart.
  std::string explain() const;
  // `pattern` is the one that it was made of, and has taken in the entries without widening.
  void run(const Pattern& pattern, std::span<const Entry> entries, core::StreamState& stream);

 private:
  graph::Recording recording_;
  graph::Bindings bindings_;
  graph::KeptScratch no_scratch_;
  graph::Schedule schedule_;
};

// For launches that run as they were written. Both arguments must outlive its use.
core::LoadedVariant::Estimator make_estimator(const KernelOutline& outline,
                                              core::LoadedVariant& variant);

}  // namespace lanewise::window
