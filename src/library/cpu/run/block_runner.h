#pragma once

#include <atomic>

#include <algorithm>
#include <cstdint>
#include "abi/cpu.h"
#include "cpu/code/cpu_code.h"
#include "cpu/fibers/fiber_block.h"
#include "cpu/fibers/workspace.h"

namespace lanewise::cpu {

// Blocks that follow each other both in a launch's order and along x.
struct BlockRun {
  abi::Index first;
  std::uint64_t count;
};

// The tiled order cuts each plane of a grid into bands, and each band into tiles, within which it
// goes row by row. This gives the run from the block that is `number`th in that order.
inline BlockRun run_in_tiles(std::uint64_t number, const abi::Index& grid) {
  constexpr std::uint64_t side = 8;
  const std::uint64_t plane = std::uint64_t{grid[0]} * grid[1];
  const std::uint64_t in_plane = number % plane;
  const std::uint64_t top = in_plane / (side * grid[0]) * side;
  const std::uint64_t height = std::min(side, grid[1] - top);
  const std::uint64_t in_band = in_plane - top * grid[0];
  const std::uint64_t left = in_band / (side * height) * side;
  const std::uint64_t width = std::min(side, grid[0] - left);
  const std::uint64_t in_tile = in_band - left * height;
  return {{static_cast<std::uint32_t>(left + in_tile % width),
           static_cast<std::uint32_t>(top + in_tile / width),
           static_cast<std::uint32_t>(number / plane)},
          width - in_tile % width};
}

// Runs a launch's blocks on the calling thread. It holds copies, so that a helper on another core
// has few cache lines to fetch.
class BlockRunner {
 public:
  BlockRunner(const CpuCode& code, const LaunchConfig& config, const std::byte* arguments,
              bool streams)
      : entry_(code.entry),
        arguments_(arguments),
        scratch_bytes_(code.scratch_bytes + config.shared_bytes),
        shared_bytes_(static_cast<std::uint32_t>(config.shared_bytes)),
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
    abi::Position position{.streams = streams_,
                           .dynamic_shared_bytes = shared_bytes_,
                           .block = blocks.first,
                           .grid = grid_};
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
  std::uint32_t shared_bytes_;
  abi::Index grid_;
  abi::Index block_;
  Engine engine_;
  bool streams_;
};

}  // namespace lanewise::cpu
