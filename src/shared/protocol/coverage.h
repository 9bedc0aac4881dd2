#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace lanewise::protocol {

// Names the file to which programs append their counts, for `lanewise cover`.
inline constexpr const char* coverage_setting = "LANEWISE_COVERAGE_REPORTS";

// Something in device code that threads reach.
struct CoveredPoint {
  enum class Kind : std::uint8_t { function, line, branch };

  Kind kind = Kind::line;
  std::string file;
  std::uint32_t line = 0;
  std::string function;      // for a function: its symbol
  std::uint32_t branch = 0;  // for a branch: which of its line's in this function, and which way
  std::uint32_t way = 0;
  std::vector<std::uint32_t> counters;  // the largest is its count

  void serialize(auto& archive) { archive(kind, file, line, function, branch, way, counters); }
};

struct Coverage {
  std::string symbol;  // of the variable that holds the 64-bit counters; empty for none
  std::vector<CoveredPoint> points;

  void serialize(auto& archive) { archive(symbol, points); }
};

}  // namespace lanewise::protocol
