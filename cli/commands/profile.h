#pragma once

#include "commands/commands.h"
#include "io/process.h"

namespace lanewise::cli {

struct ProfileOptions {
  Words command;
  std::filesystem::path trace;  // these two are empty for none
  std::filesystem::path json;
  bool lists_all = false;
};

// Runs a command, and says where its devices' time went. Ends as the command does.
Status profile(const ProfileOptions& options);

}  // namespace lanewise::cli
