#pragma once

#include "protocol/check_report.h"

namespace lanewise::cli {

struct Call {
  std::string function;
  std::string place;  // "file:line", or else the executable
};

struct Calls {
  std::string label;
  std::vector<Call> calls;
};

// A report, with the names and lines of the host's calls.
struct Finding {
  explicit Finding(protocol::CheckReport sent);

  std::string title() const { return report.text.substr(0, report.text.find('\n')); }
  // The likeliest line for the fix; may be empty.
  std::string place() const;
  std::string to_text() const;

  protocol::CheckReport report;
  std::vector<Calls> stacks;
};

// Every kind that a report can have.
inline constexpr std::array finding_kinds{
    "out-of-bounds", "misaligned", "use-after-free", "wrong-memory",
    "uninitialised", "race",       "early-read",     "divergent-barrier",
    "wrong-mask",    "deadlock",   "lockstep",       "stream-race",
    "host-race",     "fault",      "leak",           "unread-error"};

// Splits "file:line". The line is 0 if there is none.
std::pair<std::string, int> split_place(const std::string& place);

}  // namespace lanewise::cli
