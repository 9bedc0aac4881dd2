#pragma once

// The commands for whole programs: nvcc, with, toolkit, and run with a .cu file.

#include <optional>

#include "commands/commands.h"

namespace lanewise::cli {

// Empty if `words` are another command. Most of these become the program that they start.
std::optional<Status> run_for_programs(std::vector<std::string> words);

}  // namespace lanewise::cli
