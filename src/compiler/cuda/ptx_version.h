#pragma once

#include <string>

namespace lanewise::cuda {

// Raises the `.version` of PTX to the least that its inline instructions need, and gives `.target`
// the suffix "a" if one exists only on that very architecture. A driver refuses a version that is
// newer than itself, so no more is asked for.
std::string declare_needs(std::string code);

}  // namespace lanewise::cuda
