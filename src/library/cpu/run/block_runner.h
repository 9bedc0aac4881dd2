#pragma once

#include <atomic>

#include "cpu/code/cpu_code.h"
#include "cpu/fibers/fiber_block.h"
#include "cpu/fibers/workspace.h"
#include "cpu/run/block_order.h"

namespace lanewise::cpu {

// Runs a launch's blocks on the calling thread. It holds copies, so that a helper on another core
// has few cache lines to fetch.
class BlockRunner {
 public:
  BlockRunner(const CpuCode& code, const LaunchConfig& config, const std::byte* arguments,
              bool streams)
      : entry_(code.entry),
        arguments_(arguments),
        scratch_bytes_(code.scratch_bytes + config.shared_bytes),
        grid_(to_index(config.grid)),
        block_(to_index(config.block)),
        engine_(code.info.engine),
        streams_(streams) {}

  const abi::Index& grid() const { return grid_; }
  bool streams() const { return streams_; }

  // Throws a DeviceError if a block faults. Fibers give up once `failed` is set.
  void run(const BlockRun& blocks, const std::atomic<bool>& failed) const {
    Workspace& workspace = Workspace::of_this_thread();
    std::byte* scratch = workspace.scratch(scratch_bytes_);
    abi::Position position{.streams = streams_, .block = blocks.first, .grid = grid_};
    if (engine_ != Engine::fibers) {
      auto call = [&] { entry_(arguments_, scratch, &position, blocks.count); };
      return workspace.start([](void* body) { (*static_cast<decltype(call)*>(body))(); }, &call);
    }
    FiberBlock fibers(entry_, arguments_, scratch, block_, failed);
    for (auto left = blocks.count; left > 0 && !failed.load(std::memory_order_relaxed); --left) {
      fibers.run(position);
      advance(position.block, grid_);
    }
  }

 private:
  abi::Entry entry_;
  const std::byte* arguments_;
  std::size_t scratch_bytes_;
  abi::Index grid_;
  abi::Index block_;
  Engine engine_;
  bool streams_;
};

}  // namespace lanewise::cpu
