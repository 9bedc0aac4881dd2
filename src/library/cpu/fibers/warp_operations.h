#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "abi/cpu.h"

namespace lanewise::cpu {

inline constexpr unsigned warp_size = 32;

// One lane's part in a warp operation.
struct WarpRequest {
  abi::Op operation{};
  std::uint32_t mask = 0;
  std::uint64_t value = 0;
  std::uint32_t lane = 0;   // a shuffle's source, or its distance from it
  std::uint32_t clamp = 0;  // a shuffle's last lane, and above it the bits that name a segment
  std::uint64_t result = 0;
};

// Calls `visit` with the index of each set bit, in rising order.
void for_each_lane(std::uint32_t lanes, auto visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(static_cast<unsigned>(std::countr_zero(lanes)));
}

std::uint32_t lanes_where(std::uint32_t lanes, auto predicate) {
  std::uint32_t found = 0;
  for_each_lane(lanes, [&](unsigned lane) { found |= std::uint32_t{predicate(lane)} << lane; });
  return found;
}

// Sets the result of each of `members`, which all ask for the same operation, as PTX defines it.
// A shuffle from a lane that takes no part, which PTX leaves undefined, gives zero.
void perform_warp_operation(std::span<WarpRequest, warp_size> requests, std::uint32_t members);

}  // namespace lanewise::cpu
