#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <map>
#include <memory>
#include <mutex>

#include "plan/winners.h"
#include "protocol/parse.h"
#include "protocol/variant.h"
#include "runtime/loaded_variant.h"

namespace lanewise::runtime {

// A kernel and the variants compiled of it so far. Its program owns it.
class KernelState {
 public:
  // `info` is one of `parsed`'s kernels.
  KernelState(ProgramState& program, std::shared_ptr<const protocol::ParsedProgram> parsed,
              const protocol::KernelInfo& info, PlanChoices requested = {});

  DeviceState& device() const { return device_; }
  ProgramState& program() const { return program_; }
  const protocol::ParsedProgram& parsed() const { return *parsed_; }
  const protocol::KernelInfo& info() const { return info_; }
  const Signature& signature() const { return info_.signature; }

  // What the user has fixed of its plans.
  const PlanChoices& requested() const { return requested_; }
  // The same kernel with more choices fixed. It lives as long as this one.
  KernelState& with(const PlanChoices& choices);

  // The code for a launch, with the plan that tuning found for grids of that size, if it has.
  // Takes no lock after the first such launch.
  LoadedVariant& variant(protocol::Specialization facts, const Dim3& grid);
  // Builds the code for small grids and for large ones, and returns the latter.
  LoadedVariant& prepare_for_any_grid(const protocol::Specialization& facts);

  // For tuning: code that this kernel does not keep, and the plan to use from now on.
  std::unique_ptr<LoadedVariant> build(const protocol::Specialization& facts,
                                       const PlanChoices& tuned) const;
  LoadedVariant& adopt_winner(const protocol::Specialization& facts, const Dim3& grid,
                              const PlanChoices& tuned);

 private:
  struct Entry {
    protocol::Specialization facts;
    Entry* older;
    std::array<std::atomic<LoadedVariant*>, plan::size_classes> by_size{};
    std::atomic<std::uint32_t> winners_seen = 0;  // plan::winners_stored, when `winners` was read
    std::optional<plan::Winners> winners;
    std::map<std::string, std::unique_ptr<LoadedVariant>> by_tuning;
  };

  Entry* find(const protocol::Specialization& facts) const;
  CacheKey winners_key(const protocol::Specialization& facts) const;
  // These two need the lock.
  Entry& current_entry(const protocol::Specialization& facts);
  LoadedVariant& choose(Entry& entry, int size_class, const PlanChoices& tuned);

  ProgramState& program_;
  DeviceState& device_;
  const std::shared_ptr<const protocol::ParsedProgram> parsed_;
  const protocol::KernelInfo& info_;
  const PlanChoices requested_;
  std::mutex compiling_;
  std::map<std::string, std::unique_ptr<KernelState>> overridden_;
  std::deque<Entry> entries_;
  std::atomic<Entry*> newest_ = nullptr;
};

}  // namespace lanewise::runtime
