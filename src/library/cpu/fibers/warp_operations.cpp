#include "cpu/fibers/warp_operations.h"

#include <algorithm>

namespace lanewise::cpu {
namespace {

using Requests = std::span<WarpRequest, warp_size>;
using enum abi::Op;

constexpr std::uint64_t predicate_bit = std::uint64_t{1} << 32;

std::uint64_t shuffle(Requests requests, std::uint32_t members, int lane) {
  const WarpRequest& request = requests[lane];
  const int operand = static_cast<int>(request.lane % warp_size);
  const int segment = static_cast<int>((request.clamp >> 8) % warp_size);
  const int bound = (lane & segment) | (static_cast<int>(request.clamp % warp_size) & ~segment);
  int source = (lane & segment) | (operand & ~segment);
  if (request.operation == shuffle_up) source = lane - operand;
  if (request.operation == shuffle_down) source = lane + operand;
  if (request.operation == shuffle_xor) source = lane ^ operand;
  const bool in_range = request.operation == shuffle_up ? source >= bound : source <= bound;
  if (!in_range) return request.value;
  return predicate_bit | ((members >> source & 1) ? requests[source].value : 0);
}

std::uint32_t combine(abi::Op operation, std::uint32_t a, std::uint32_t b) {
  switch (operation) {
    case reduce_add:
      return a + b;
    case reduce_min:
      return std::min<std::int32_t>(a, b);
    case reduce_max:
      return std::max<std::int32_t>(a, b);
    case reduce_unsigned_min:
      return std::min(a, b);
    case reduce_unsigned_max:
      return std::max(a, b);
    case reduce_and:
      return a & b;
    case reduce_or:
      return a | b;
    default:
      return a ^ b;
  }
}

std::uint32_t lanes_holding(Requests requests, std::uint32_t members, std::uint64_t value) {
  return lanes_where(members, [&](unsigned lane) { return requests[lane].value == value; });
}

// For the operations that give every lane the same answer.
std::uint64_t common_result(Requests requests, std::uint32_t members) {
  const WarpRequest& first = requests[std::countr_zero(members)];
  switch (first.operation) {
    case sync_warp:
      return 0;
    case vote_all:
      return lanes_holding(requests, members, 1) == members;
    case vote_any:
      return lanes_holding(requests, members, 1) != 0;
    case vote_uniform:
      return lanes_holding(requests, members, first.value) == members;
    case ballot:
      return lanes_holding(requests, members, 1);
    case match_all:
      return lanes_holding(requests, members, first.value) == members ? predicate_bit | members : 0;
    default:
      std::uint32_t total = first.value;
      for_each_lane(members & (members - 1), [&](unsigned lane) {
        total = combine(first.operation, total, requests[lane].value);
      });
      return total;
  }
}

}  // namespace

void perform_warp_operation(Requests requests, std::uint32_t members) {
  const auto set_results = [&](auto result_of) {
    for_each_lane(members, [&](unsigned lane) { requests[lane].result = result_of(lane); });
  };
  switch (requests[std::countr_zero(members)].operation) {
    case shuffle_index:
    case shuffle_up:
    case shuffle_down:
    case shuffle_xor:
      return set_results([&](unsigned lane) { return shuffle(requests, members, lane); });
    case match_any:
      return set_results(
          [&](unsigned lane) { return lanes_holding(requests, members, requests[lane].value); });
    default:
      return set_results([result = common_result(requests, members)](unsigned) { return result; });
  }
}

std::uint32_t complete_warp_operations(Requests requests, std::uint32_t waiting,
                                       std::uint32_t live) {
  std::uint32_t completed = 0;
  while (waiting != 0) {
    const WarpRequest& first = requests[std::countr_zero(waiting)];
    const std::uint32_t members = first.mask & live;
    const std::uint32_t arrived = lanes_where(waiting & members, [&](unsigned lane) {
      return requests[lane].operation == first.operation && (requests[lane].mask & live) == members;
    });
    waiting &= ~arrived;
    if (arrived != members) continue;
    perform_warp_operation(requests, members);
    completed |= members;
  }
  return completed;
}

}  // namespace lanewise::cpu
