#pragma once

// Runs neighbouring launches tile by tile, so that each finds in a core's cache what the one before
// left there. This is the sparse tiling of Strout, Carter and Ferrante (2001).
//
// The first launch is cut into regions, which threads take, and those into tiles. Each slab of a
// later launch joins the last tile that it depends on. If it depends on two regions, it waits for
// the next phase.

#include <array>
#include <span>

#include "protocol/sweep.h"

namespace lanewise::cpu {

struct Band {
  static constexpr std::size_t most_phases = 3;

  // Some slabs of one launch.
  struct Piece {
    std::uint32_t launch;  // counted from the band's first
    std::uint32_t first_slab;
    std::uint32_t slabs;
  };
  using Region = std::vector<Piece>;  // one thread runs them in this order

  std::size_t launches = 0;
  std::size_t tiles = 0;
  std::array<std::vector<Region>, most_phases> phases;
  std::vector<bool> is_read_again;  // for each launch, whether the band uses what it writes
};

// Takes as many of the first launches as pay, which may be none. `cache_bytes` is one core's.
Band find_band(std::span<const protocol::Sweep* const> sweeps, int threads,
               std::int64_t cache_bytes);

}  // namespace lanewise::cpu
