#pragma once

// The folder `audit` looks for the bugs that only a whole program has, under `lanewise check`.

#include <functional>
#include <string>
#include <vector>

#include "cpu/audit/host_stack.h"
#include "lanewise/export.h"

namespace lanewise::cpu::audit {

LANEWISE_API bool is_on();

// As protocol::CheckReport.
struct Report {
  std::string kind;
  std::string text;
  std::vector<std::pair<std::string, HostStack>> host;
  bool is_warning = false;
  std::string kernel;
  std::string line;
  std::vector<std::string> calls;
};

// A report whose key has been seen is only counted.
void report(const std::string& key, const std::function<Report()>& make);
// Tells the command that this process is being checked.
void announce();
// Sends the counts.
void finish_reports();

}  // namespace lanewise::cpu::audit
