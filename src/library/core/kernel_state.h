#pragma once

#include <array>
#include <atomic>
#include <deque>
#include <list>
#include <map>
#include <memory>
#include <mutex>

#include "cache/winners.h"
#include "core/loaded_variant.h"
#include "protocol/parse.h"
#include "protocol/variant.h"
#include "support/long_mutex.h"

namespace lanewise::core {

// The parse that a kernel's code comes from.
struct Definition {
  std::shared_ptr<const protocol::ParsedProgram> parsed;
  const protocol::KernelInfo& info;  // one of its kernels
};

// A kernel and the variants compiled of it so far. Its program owns it.
class KernelState {
 public:
  KernelState(ProgramState& program, Definition definition);
  // The same kernel as `original`, with other choices.
  KernelState(KernelState& original, PlanChoices requested);

  DeviceState& device() const { return device_; }
  ProgramState& program() const { return program_; }
  const Definition& definition() const { return *original_.definition_; }
  const protocol::ParsedProgram& parsed() const { return *definition().parsed; }
  const protocol::KernelInfo& info() const { return definition().info; }
  const Signature& signature() const { return info().signature; }
  // Later launches get new code; the old stays valid. Only the program calls this, with its lock.
  void redefine(Definition definition);

  // What the user has fixed of its plans.
  const PlanChoices& requested() const { return requested_; }
  // The same kernel with more choices fixed. It lives as long as this one.
  KernelState& with(const PlanChoices& choices);

  // The code for a launch, with the plan that tuning found for grids of that size, if it has.
  // Takes no lock after the first such launch.
  LoadedVariant& variant(protocol::Specialization facts, const Dim3& grid);
  // The same if it is loaded already, or else null. It adds to the facts what the grid decides.
  LoadedVariant* loaded_variant(protocol::Specialization& facts, const Dim3& grid) const;
  // Only puts the code into the cache.
  void precompile(const protocol::Specialization& facts) const;
  // Builds the code for small grids and for large ones, and returns the latter.
  LoadedVariant& prepare_for_any_grid(const protocol::Specialization& facts);

  // For tuning: code that this kernel does not keep, and the plan to use from now on.
  std::unique_ptr<LoadedVariant> build(const protocol::Specialization& facts,
                                       const PlanChoices& tuned) const;
  LoadedVariant& adopt_winner(const protocol::Specialization& facts, const Dim3& grid,
                              const PlanChoices& tuned);

 private:
  struct Entry {
    const Definition& definition;
    protocol::Specialization facts;
    Entry* older;
    std::array<std::atomic<LoadedVariant*>, cache::size_classes> by_size{};
    std::atomic<std::uint32_t> winners_seen = 0;  // cache::winners_stored, when `winners` was read
    std::optional<cache::Winners> winners;
    std::map<std::string, std::unique_ptr<LoadedVariant>> by_tuning;
  };

  void complete(protocol::Specialization& facts, const Dim3& grid) const;
  Entry* find(const protocol::Specialization& facts) const;
  CacheKey winners_key(const protocol::Specialization& facts) const;
  // These two need the lock.
  Entry& current_entry(const protocol::Specialization& facts);
  LoadedVariant& choose(Entry& entry, int size_class, const PlanChoices& tuned);

  ProgramState& program_;
  DeviceState& device_;
  KernelState& original_;  // this one, unless `with` made it
  std::list<Definition> definitions_;
  std::atomic<const Definition*> definition_ = nullptr;  // the last of them
  const PlanChoices requested_;
  LongMutex compiling_;
  std::map<std::string, std::unique_ptr<KernelState>> overridden_;
  std::deque<Entry> entries_;
  std::atomic<Entry*> newest_ = nullptr;
};

}  // namespace lanewise::core
