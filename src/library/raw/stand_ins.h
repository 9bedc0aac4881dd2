#pragma once

// A kernel's code depends on its launch, so a program's first run would compile one kernel after
// another. On a GPU, the first that the cache lacks instead starts all of the module's at once, as
// code for any launch. That stands in until a kernel's own code has been made in the background.

#include <future>

#include "core/program_state.h"

namespace lanewise::raw {

class StandIns {
 public:
  // Null for a program that would not gain.
  static std::shared_ptr<StandIns> create(const std::shared_ptr<core::ProgramState>& program);
  explicit StandIns(std::shared_ptr<core::ProgramState> program) : program_(std::move(program)) {}

  // As KernelState::variant.
  core::LoadedVariant& variant(core::KernelState& kernel, protocol::Specialization facts,
                               const Dim3& grid);

 private:
  struct Order {
    const core::KernelState* kernel;
    protocol::Specialization facts;
    std::shared_future<void> done;
  };

  bool is_pending(core::KernelState& kernel, const protocol::Specialization& facts,
                  const Dim3& grid);

  const std::shared_ptr<core::ProgramState> program_;
  std::mutex mutex_;
  std::vector<Order> orders_;
};

}  // namespace lanewise::raw
