#include "cpu/vectorize/tiles/choose_tile.h"

#include <bit>
#include <numeric>

namespace lanewise::cpu {

namespace {

constexpr unsigned narrowest = 4;
constexpr unsigned usual_registers_per_value = 4;
constexpr unsigned spare_registers = 2;
constexpr unsigned operations_per_spill = 12;
constexpr unsigned code_budget = 1200;  // vector instructions for one region

unsigned register_lanes(const VectorTarget& target) { return target.register_bits / 32; }

unsigned registers_per_value(const RegionProfile& profile, const VectorTarget& target) {
  unsigned count = usual_registers_per_value;
  if (profile.has_loop) {
    // Values that only wait for the loop to end, or are only read in it, can stay in memory.
    const unsigned fitting = target.registers * 3 / 2 / std::max(profile.pressure, 1U);
    const bool spills_are_few =
        profile.vector_operations >= operations_per_spill * profile.pressure;
    count = std::min(spills_are_few ? count : fitting, profile.rows_share_loads ? 8 : count);
    count = std::min(count, (target.registers - spare_registers) / std::max(profile.carried, 1U));
    // Spills cost less than waiting for each result in turn.
    count = std::max(count, std::min(profile.chains_wanted, usual_registers_per_value));
  }
  if (profile.has_divergent_loop)
    count = std::min(count, widen::warp_size / register_lanes(target));
  count = std::min(count, (profile.has_loop ? 2 * code_budget : code_budget) /
                              std::max(profile.vector_operations, 1U));
  return std::bit_floor(std::max(count, 1U));
}

unsigned longest_row(const RegionProfile& profile, const VectorTarget& target) {
  unsigned count = profile.rows_share_loads ? 2 : max_tile_lanes;
  if (profile.splits_runs) count = profile.has_loop ? 2 : 1;
  // Long rows of structs take more shuffles than there are registers for.
  if (profile.struct_bytes > 4) count = std::min(count, 16 / profile.struct_bytes);
  return std::bit_floor(std::max(count, 1U)) * register_lanes(target);
}

}  // namespace

BlockTile fit_tile(const Dim3& block, unsigned lanes, unsigned widest, const VectorTarget& target) {
  using Layout = BlockTile::Layout;
  if (lanes == 1) return {{1, 1}, Layout::stacked};
  const unsigned shortest_row = std::min({register_lanes(target), lanes, widest, 8U});
  const bool is_flat = block.volume() == block.x;
  if (!is_flat && block.x % shortest_row == 0) {
    const unsigned width = std::gcd(block.x, std::min(lanes, widest));
    return {{width, unsigned(std::gcd(block.y, lanes / width))}, Layout::stacked};
  }
  const bool pads_rows = !is_flat && block.x > shortest_row;
  const auto length = std::uint64_t(pads_rows ? block.x : block.volume());
  unsigned width =
      std::clamp<std::uint64_t>(std::bit_ceil(length), narrowest, std::max(lanes, narrowest));
  // A last tile that is mostly empty wastes more than a narrower one does.
  while (width > register_lanes(target) && (width - length % width) % width * 8 > length)
    width /= 2;
  return {{width, 1}, pads_rows ? Layout::stacked : Layout::linear};
}

BlockTile probe_tile(const Dim3& block, const VectorTarget& target) {
  const unsigned lanes = usual_registers_per_value * register_lanes(target);
  return fit_tile(block, lanes, lanes / 2, target);
}

BlockTile choose_tile(const RegionProfile& profile, const Dim3& block, const VectorTarget& target) {
  if (block.volume() == 1) return fit_tile(block, 1, 1, target);
  // Every call saves the live vectors, and lanes soon part.
  if (profile.recurses && profile.vector_cost < profile.scalar_cost)
    return fit_tile(block, register_lanes(target), register_lanes(target), target);
  if (profile.uses_columns) return fit_tile(block, 64, 8, target);
  if (profile.scalar_cost < profile.vector_cost) return fit_tile(block, 1, 1, target);
  const unsigned lanes = registers_per_value(profile, target) * register_lanes(target);
  const unsigned widest = longest_row(profile, target);
  const BlockTile tile = fit_tile(block, lanes, std::min(lanes, widest), target);
  return tile.width <= widest ? tile : fit_tile(block, widest, widest, target);
}

BlockTile fallback_tile(const BlockTile& tile, bool has_loop, const VectorTarget& target) {
  // With one register, only the one at an edge needs a masked store. A loop needs more to overlap.
  return {{std::min(tile.width, std::max(has_loop ? 16U : 8U, register_lanes(target))), 1},
          tile.layout};
}

}  // namespace lanewise::cpu
