#pragma once

// What checked kernels call besides abi/cpu.h. Sites and objects are in protocol/checks.h.

namespace lanewise::cpu::abi {

// void(uint32_t site, const void* address, uint64_t bytes, const void* origin, uint32_t object),
// before an access. `address` was computed from `origin`, which starts `object` unless that is 0.
inline constexpr const char* check_access = "lanewise_check_access";
// void(), after an access that writes.
inline constexpr const char* check_written = "lanewise_check_written";
// void(uint32_t site)
inline constexpr const char* check_fence = "lanewise_check_fence";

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
