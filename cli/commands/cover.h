#pragma once

#include "commands/commands.h"
#include "io/process.h"

namespace lanewise::cli {

struct CoverOptions {
  Words command;
  std::filesystem::path output = "lanewise.info";
};

// Runs a command, and writes what its device code did in lcov's format. Ends as the command does.
Status cover(const CoverOptions& options);

}  // namespace lanewise::cli
