#pragma once

// What a program tells `lanewise check`: one JSON object in each line of the file that this setting
// names. All the command's processes append to it.

#include <cstdint>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace lanewise::protocol {

inline constexpr const char* check_reports_setting = "LANEWISE_CHECK_REPORTS";

// That a report shows of one stack, in C++ and again in Python.
inline constexpr std::size_t most_host_calls = 8;

// An instruction of the host, by its address in its file.
struct HostFrame {
  std::string file;
  std::uint64_t address = 0;
};

struct HostCalls {
  std::string label;  // such as "allocated"
  std::vector<HostFrame> frames;
  std::vector<std::string> python;  // the calls that led to those: "function at file:line"
};

// One with no key says only that a process has started, and one with no kind counts repeats.
struct CheckReport {
  std::string key;
  std::uint64_t count = 1;
  std::string kind;
  bool is_warning = false;
  std::string text;                // a title, and then indented lines
  std::string kernel;              // these three are for a bug in a kernel
  std::string line;                // "file:line"
  std::vector<std::string> calls;  // as in CheckSite
  std::vector<HostCalls> host;
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(HostFrame, file, address)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(HostCalls, label, frames, python)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(CheckReport, key, count, kind, is_warning, text,
                                                kernel, line, calls, host)

}  // namespace lanewise::protocol
