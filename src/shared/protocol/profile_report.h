#pragma once

// What a program tells `lanewise profile` when it ends, in the file that this setting names.

#include <cstdint>
#include <map>
#include <nlohmann/json.hpp>
#include <string>
#include <vector>

namespace lanewise::protocol {

inline constexpr const char* profile_setting = "LANEWISE_PROFILE_REPORTS";
inline constexpr const char* profile_trace_setting = "LANEWISE_PROFILE_TRACE";

// All the work of one name on one device.
struct ProfileRow {
  std::string device;
  std::string kind;
  std::string name;
  std::uint64_t count = 0;
  double milliseconds = 0;
  // Each of these two pairs covers only the work whose amount is known.
  double bytes = 0;
  double bytes_milliseconds = 0;
  double float_operations = 0;
  double float_milliseconds = 0;
  std::uint64_t child_launches = 0;
  int max_depth = 0;
};

struct ProfileReport {
  std::vector<ProfileRow> rows;
  std::vector<std::string> fusions;  // a headline, and indented lines
  std::uint64_t cache_hits = 0;
  std::uint64_t compilations = 0;
  double compile_milliseconds = 0;
  std::string trace;  // in Chrome's format, if it was asked for
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ProfileRow, device, kind, name, count, milliseconds,
                                                bytes, bytes_milliseconds, float_operations,
                                                float_milliseconds, child_launches, max_depth)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE_WITH_DEFAULT(ProfileReport, rows, fusions, cache_hits,
                                                compilations, compile_milliseconds, trace)

}  // namespace lanewise::protocol
