#pragma once

#include <span>

#include "lanewise/export.h"

namespace lanewise::cpu {

// In its form with tanh.
LANEWISE_API void apply_gelu(std::span<float> values);
LANEWISE_API void apply_gelu(std::span<double> values);

}  // namespace lanewise::cpu
