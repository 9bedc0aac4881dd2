#pragma once

// The functions that cooperative_groups.h leaves to the back ends.

#include <string_view>

namespace lanewise::protocol {

// int()
inline constexpr const char* is_cooperative_function = "__lanewise_is_cooperative";
// void(): one thread of each block calls it, and it returns once all have.
inline constexpr const char* grid_barrier_function = "__lanewise_grid_barrier";

inline bool is_grid_function(std::string_view name) {
  return name == is_cooperative_function || name == grid_barrier_function;
}

}  // namespace lanewise::protocol
