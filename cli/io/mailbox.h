#pragma once

#include <fstream>
#include <nlohmann/json.hpp>

#include "io/process.h"

namespace lanewise::cli {

// A file that a setting names, and to which all of a command's processes append lines of JSON.
class Mailbox {
 public:
  explicit Mailbox(const char* setting);

  // As run_to_end. `take` gets each message soon after it is written.
  int run(const Words& command, const std::function<void(const nlohmann::json&)>& take);

  // For a command that has sent nothing. Returns the status to end with.
  static int complain_of_silence(const Words& command, int status);

 private:
  TemporaryFolder folder_;
  std::ifstream file_;
};

}  // namespace lanewise::cli
