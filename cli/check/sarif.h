#pragma once

#include <span>

#include "check/finding.h"

namespace lanewise::cli {

// In SARIF 2.1.0, which code hosts show beside the source.
std::string to_sarif(std::span<const Finding> findings);

}  // namespace lanewise::cli
