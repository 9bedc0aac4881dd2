#pragma once

// What checked kernels call besides abi/cpu.h. Sites and objects are in protocol/checks.h.

#include <cstdint>

namespace lanewise::cpu::abi {

// void*(uint32_t site, void* address, uint64_t bytes, const void* origin, uint32_t object), before
// an access. `address` was computed from `origin`, which starts `object` unless that is 0. The
// access uses the result, which is spare memory if the address is bad.
inline constexpr const char* check_access = "lanewise_check_access";
// void(), after an access that writes.
inline constexpr const char* check_written = "lanewise_check_written";
// void(uint32_t site)
inline constexpr const char* check_fence = "lanewise_check_fence";

// void(uint32_t groups_left): the thread waits for all but its newest groups of asynchronous
// copies.
inline constexpr const char* check_copies = "lanewise_check_copies";
// In place of that number: it ends a group, or waits even for the copies that are in none.
inline constexpr std::uint32_t commit_copies = 0xffffffff;
inline constexpr std::uint32_t all_copies = 0xfffffffe;
// void(uint32_t site, uint32_t declaration), where a value is used that stems from the
// uninitialised local variable at that other site.
inline constexpr const char* check_unset = "lanewise_check_unset";

// A value that stems from a lane which took no part in a shuffle has a taint other than 0.
//
// void(uint32_t site, uint32_t taint), before a barrier, a warp operation, the clock or `free`.
inline constexpr const char* check_arrival = "lanewise_check_arrival";
// uint32_t(), after a shuffle: the taint of its result.
inline constexpr const char* check_shuffled = "lanewise_check_shuffled";
// void(uint32_t site, uint32_t taint), before the value is stored.
inline constexpr const char* check_taint = "lanewise_check_taint";

// uint64_t(uint32_t site, uint64_t state, uint64_t previous), at the start of an iteration. `state`
// is a hash of the loop's variables, and `previous` the last iteration's result, or 0.
inline constexpr const char* check_iteration = "lanewise_check_iteration";

}  // namespace lanewise::cpu::abi
