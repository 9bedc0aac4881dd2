#pragma once

#include <atomic>

#include <string_view>
#include "abi/cpu.h"
#include "backend/backend.h"
#include "cpu/code/dispatch.h"
#include "cpu/code/symbols.h"
#include "cpu/os/mapping.h"
#include "protocol/cpu.h"

namespace lanewise::cpu {

class Children;
namespace check {
class Verdicts;
}

// A kernel's image, mapped and ready to call.
struct CpuCode : backend::Code {
  // Gives the address of a function that the image calls.
  using FindImport = void* (*)(const std::string& name, bool is_checked);

  struct Checks {
    protocol::CheckTables tables;
    Signature signature;
    bool may_wait_for_host = false;  // or for another stream, or for time to pass
    std::shared_ptr<check::Verdicts> verdicts;
  };

  CpuCode(const protocol::CpuBinary& binary, const Signature& signature,
          const DeviceProperties& machine, FindImport find_import);

  void follow(const PlanChoices& choices) override;
  void describe(const LaunchConfig& config, ExecutionPlan& plan) const override;

  // How long a launch should take on one thread, going by the last.
  Nanoseconds expected_work(const LaunchConfig& config) const {
    if (config.cooperative) return unknown_duration;
    return work_per_block.load(std::memory_order_relaxed) * config.grid.volume();
  }

  // For blocks that are resident together: how far apart their shared memories lie, and how many a
  // thread takes at once in a plain launch.
  std::size_t scratch_stride(const LaunchConfig& config) const;
  std::uint64_t batch_size(const LaunchConfig& config, int threads) const;

  DispatchPlanner planner;
  CodeChoices made;
  std::vector<Remark> remarks;
  std::string instruction_set;
  std::string level;
  Mapping image;
  abi::Entry entry = nullptr;
  std::size_t scratch_bytes = 0;
  bool is_stepped = false;
  std::optional<Symbols> symbols;
  std::shared_ptr<Children> children;  // if the host launches it, and it calls the device runtime
  std::optional<Checks> checks;
  bool prints = false;
  bool may_wait = false;  // for another block
  bool suspends = false;  // with its stack put aside
  bool may_poll = false;  // perhaps for a flag that the host sets after launching it
  // As measured in the last launch.
  alignas(64) mutable std::atomic<Nanoseconds> work_per_block = unknown_duration;
};

}  // namespace lanewise::cpu
