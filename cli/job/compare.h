#pragma once

#include <optional>
#include <string>

#include "io/array.h"

namespace lanewise::cli {

// Says how many elements are out of tolerance and shows the first; nothing if all pass.
// Both arrays have the same layout.
std::optional<std::string> describe_difference(const Array& got, const Array& want, double rtol,
                                               double atol);

}  // namespace lanewise::cli
