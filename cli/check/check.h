#pragma once

#include "check/finding.h"
#include "commands/commands.h"
#include "io/process.h"

namespace lanewise::cli {

struct CheckOptions {
  Words command;
  std::vector<std::filesystem::path> suppressions;
  std::filesystem::path sarif;  // these two are empty for none
  std::filesystem::path log;
  bool fails_on_warnings = false;
  int error_status = static_cast<int>(Status::fault);  // with 0, the program's own
  std::size_t most_printed = 100;                      // 0 for all

  // For compute-sanitizer's options. The first may drop a report, or change it.
  std::function<bool(protocol::CheckReport&)> admit;
  bool prints_as_compute_sanitizer = false;
};

// Runs a command with all its programs checked. Fails if they have bugs, or else as it does.
Status check(const CheckOptions& options);

}  // namespace lanewise::cli
