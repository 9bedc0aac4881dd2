#pragma once

#include <bit>
#include <cstdint>
#include <span>

#include "abi/warps.h"

namespace lanewise::cpu {

using abi::warp_size;
using abi::WarpRequest;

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

// Performs each operation that has all its lanes among `waiting`, and returns those lanes. Lanes
// meet by operation and mask, not by call site, and only the `live` ones are awaited.
std::uint32_t complete_warp_operations(std::span<WarpRequest, warp_size> requests,
                                       std::uint32_t waiting, std::uint32_t live);

}  // namespace lanewise::cpu
