#pragma once

#include "widen/assumptions.h"

// Red-black sweeps update the squares of one colour on a chequerboard, behind a test such as
// `(x + y) % 2 == colour`. A tile's mask is then one of two constants. Without mask registers, code
// for each of them is much faster than code for any mask.

namespace lanewise::cpu {

// That such a test alternates from lane to lane, and has this outcome in the first.
std::optional<widen::Assumption> assume_colour(llvm::Instruction& instruction,
                                               const analysis::Shapes& shapes,
                                               const widen::Tile& tile, bool holds_first);

}  // namespace lanewise::cpu
