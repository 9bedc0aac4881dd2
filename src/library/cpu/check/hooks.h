#pragma once

#include <string_view>

namespace lanewise::cpu::check {

// The function that checked kernels call by that name, or null if they use the usual one.
void* find_hook(std::string_view name);

}  // namespace lanewise::cpu::check
