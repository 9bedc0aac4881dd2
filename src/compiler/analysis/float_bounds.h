#pragma once

#include <llvm/IR/Value.h>

#include <optional>

namespace lanewise::analysis {

struct FloatBounds {
  double low, high;
};

// Bounds of a float or double that is never NaN. They follow from clamps, from narrow integers, and
// from arithmetic on such values, with room for its rounding.
//
//   sqrtf(fminf(fmaxf(x, 0), 1)) * 255 + 0.5f      from about 0.5 to 255.5
std::optional<FloatBounds> find_bounds(const llvm::Value& value);

}  // namespace lanewise::analysis
