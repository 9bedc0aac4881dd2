#pragma once

#include <vector>

#include "graph/schedule.h"

namespace lanewise::tuning {

// Memory on which a schedule's steps can run again and again, leaving the user's as it was.
//
// Each buffer that they write has a copy, on which they work. Where they would find the original
// anyway (a variable, or a pointer in memory), they work on that and the copy restores it.
class TrialData {
 public:
  TrialData(const graph::Recording& recording, const graph::Schedule& schedule,
            bool allow_side_effects);
  ~TrialData();
  TrialData(const TrialData&) = delete;
  TrialData& operator=(const TrialData&) = delete;

  const graph::Layout::Bases& bases() const { return bases_; }
  // Puts back what a run both reads and writes, so that every run does the same work.
  void reset() const;

 private:
  struct Region {
    AnyBuffer copy;
    void* working;
    void* pristine;
    std::size_t bytes;
    bool is_read;
    bool is_in_place;
    core::Allocation* original;
  };

  void restore(const Region& region) const;

  core::DeviceState& device_;
  graph::Layout::Bases bases_;
  std::vector<Region> regions_;
};

}  // namespace lanewise::tuning
