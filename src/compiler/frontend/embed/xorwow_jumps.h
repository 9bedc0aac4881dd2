#pragma once

#include <string>

namespace lanewise::frontend {

// The text of a device header with the polynomials by which XORWOW skips ahead.
std::string xorwow_jumps_header();

}  // namespace lanewise::frontend
