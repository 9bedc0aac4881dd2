#pragma once

#include <span>
#include <string>
#include <string_view>

namespace lanewise {

// "; did you mean 'x'?" for the candidate nearest to `name`, or nothing if none is near.
std::string suggest_nearest(std::string_view name, std::span<const std::string> candidates);

}  // namespace lanewise
